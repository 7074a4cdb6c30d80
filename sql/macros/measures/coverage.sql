{# Catalogue coverage: the share of the catalogue's items that any list shows within the cutoff. #}
{% macro coverage(k=none) -%}
{{ rankwh.ratio('count(distinct case when ' ~ rankwh.is_within(k) ~ ' then catalogue_id end)', 'max(catalogue_size)') }}
{%- endmacro %}


{% macro about_coverage() %}
{{ return({
    'text': 'The share of the catalogue that is shown.',
    'aliases': ['catalog_coverage', 'item_coverage'],
    'whole_list': 'always',
    'needs_catalogue': true,
    'spans_lists': true
}) }}
{% endmacro %}
