{# Inferred average precision (Yilmaz and Aslam, 2006), as trec_eval computes it, for judgments that are a sample
   of a pool. A negative grade marks an item that is in the pool and was not judged. The pooled items above a
   relevant one are taken to be relevant as often as the judged ones among them are. #}
{% macro infap(rel=none) -%}
{%- set hits_above = rankwh.double(rankwh.variant('hits', rel) ~ ' - 1') -%}
{%- set share = '(' ~ hits_above ~ ' + 0.00001) / (' ~ hits_above ~ ' + ' ~ rankwh.variant('misses', rel) ~ ' + 0.00002)' -%}
{%- set inferred = '(1 + (' ~ rankwh.variant('pooled', rel) ~ ' - 1) * ' ~ share ~ ') / position' -%}
{{ rankwh.ratio(rankwh.sum_if(rankwh.is_hit(none, rel), inferred), rankwh.count_if(rankwh.is_relevant(rel))) }}
{%- endmacro %}


{% macro about_infap() %}
{{ return({
    'text': 'Average precision, inferred from a sample of judgments.',
    'options': {'rel': none},
    'windows': ['hits', 'misses', 'pooled'],
    'aliases': ['inf_ap'],
    'cutoff': false,
    'whole_list': 'always'
}) }}
{% endmacro %}
