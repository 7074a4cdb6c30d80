{# Novelty, or self-information (Zhou and others, 2010): the mean of -log2(popularity) over the items
   within the cutoff, where popularity is a share from 0 to 1. #}
{% macro novelty(k=none) -%}
{%- set bits = '-ln(popularity) / ln(' ~ rankwh.double(2) ~ ')' -%}
{{ rankwh.ratio(rankwh.sum_if(rankwh.is_within(k), bits), rankwh.count_if(rankwh.is_within(k))) }}
{%- endmacro %}


{% macro about_novelty() %}
{{ return({
    'text': 'How little known the shown items are, in bits.',
    'whole_list': 'always',
    'needs_catalogue': true,
    'reads': ['popularity']
}) }}
{% endmacro %}
