{# Recall: the relevant items within the cutoff, over all the relevant items. #}
{% macro recall(k=none, rel=none) -%}
{{ rankwh.ratio(rankwh.count_if(rankwh.is_hit(k, rel)), rankwh.count_if(rankwh.is_relevant(rel))) }}
{%- endmacro %}


{% macro about_recall() %}
{{ return({
    'text': 'The share of the relevant items that were shown.',
    'options': {'rel': none},
    'aliases': ['r', 'set_recall', 'setr']
}) }}
{% endmacro %}
