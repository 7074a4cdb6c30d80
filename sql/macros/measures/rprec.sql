{# R-precision: precision at position R, where R counts all the relevant items. #}
{% macro rprec(rel=none) -%}
{%- set is_hit = rankwh.is_hit(rankwh.variant('all_relevant', rel), rel) -%}
{{ rankwh.ratio(rankwh.count_if(is_hit), rankwh.count_if(rankwh.is_relevant(rel))) }}
{%- endmacro %}


{% macro about_rprec() %}
{{ return({
    'text': 'Precision at as many positions as there are relevant items.',
    'options': {'rel': none},
    'windows': ['all_relevant'],
    'aliases': ['r_precision'],
    'cutoff': false
}) }}
{% endmacro %}
