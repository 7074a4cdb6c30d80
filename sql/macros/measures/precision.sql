{# Precision: the relevant items within the cutoff, over the cutoff.
   With no cutoff, over the length of the list. #}
{% macro precision(k=none, rel=none) -%}
{{ rankwh.ratio(rankwh.count_if(rankwh.is_hit(k, rel)), k or 'count(position)') }}
{%- endmacro %}


{% macro about_precision() %}
{{ return({
    'text': 'The share of positions that hold a relevant item.',
    'options': {'rel': none},
    'aliases': ['p', 'set_p', 'setp'],
    'whole_list': 'uncut'
}) }}
{% endmacro %}
