{# Intra-list diversity (Ziegler and others, 2005): the share of the pairs of items within the cutoff whose
   categories differ. Items without a category are left out, and a list without a pair scores 0. #}
{% macro diversity(k=none) -%}
{%- set counts = 'category is not null and ' ~ rankwh.is_within(k) -%}
{%- set pairs = rankwh.count_if(counts) ~ ' * (' ~ rankwh.count_if(counts) ~ ' - 1) / 2' -%}
{{ rankwh.ratio(pairs ~ ' - ' ~ rankwh.sum_if(counts, 'alike'), pairs) }}
{%- endmacro %}


{% macro about_diversity() %}
{{ return({
    'text': 'How often two items of a list differ in category.',
    'aliases': ['ild', 'intra_list_diversity'],
    'windows': ['alike'],
    'whole_list': 'always',
    'needs_catalogue': true,
    'reads': ['category']
}) }}
{% endmacro %}
