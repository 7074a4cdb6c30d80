{# Discounted cumulative gain (Järvelin and Kekäläinen, 2002):
   the sum of gain / log2(position + 1) over the items within the cutoff. #}
{% macro dcg(k=none, gain='linear', at='position') -%}
{{ rankwh.sum_if(rankwh.is_within(k, at), rankwh.gain('grade', gain) ~ ' * ' ~ rankwh.discount(at)) }}
{%- endmacro %}


{% macro about_dcg() %}
{{ return({
    'text': 'Discounted cumulative gain.',
    'options': {'gain': ['linear', 'exp']},
    'aliases': ['dcg_burges'],
    'implied': {'dcg_burges': 'gain=exp'}
}) }}
{% endmacro %}
