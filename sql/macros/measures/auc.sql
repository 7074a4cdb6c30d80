{# The area under one list's ROC curve: the share of the pairs of a relevant item and another item in which
   the relevant one comes first. An unjudged item is not relevant, and a relevant item that was not shown earns 0. #}
{% macro auc(rel=none) -%}
{%- set above = rankwh.ratio(rankwh.variant('others', rel), rankwh.variant('all_others', rel)) -%}
{{ rankwh.ratio(rankwh.sum_if(rankwh.is_hit(none, rel), '1 - ' ~ above), rankwh.count_if(rankwh.is_relevant(rel))) }}
{%- endmacro %}


{% macro about_auc() %}
{{ return({
    'text': 'How often a relevant item comes before another item of its list.',
    'options': {'rel': none},
    'windows': ['others', 'all_others'],
    'aliases': ['roc_auc'],
    'cutoff': false,
    'whole_list': 'always'
}) }}
{% endmacro %}
