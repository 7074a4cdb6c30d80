{# Normalised discounted cumulative gain (Järvelin and Kekäläinen, 2002).
   The list's DCG over that of the best order of all graded items; 0 when nothing is relevant. #}
{% macro ndcg(k=none, gain='linear') -%}
coalesce(
    {{ rankwh.dcg(k, gain) }}
    / nullif({{ rankwh.dcg(k, gain, at='ideal_position') }}, 0),
    0
)
{%- endmacro %}


{% macro about_ndcg() %}
{{ return({
    'text': 'DCG over the DCG of the best order, from 0 to 1.',
    'options': {'gain': ['linear', 'exp']},
    'windows': ['ideal_position'],
    'aliases': ['ndcg_cut', 'ndcg_burges'],
    'implied': {'ndcg_burges': 'gain=exp'}
}) }}
{% endmacro %}
