{# Binary preference (Buckley and Voorhees, 2004), as trec_eval computes it. With R relevant and
   N judged irrelevant items, a shown relevant item below n irrelevant ones earns
   1 - min(n, R) / min(N, R); the sum is divided by R. Negative grades count as unjudged. #}
{% macro bpref(rel=none) -%}
{%- set relevant = rankwh.variant('all_relevant', rel) -%}
{%- set penalty = rankwh.ratio(
    'least(' ~ rankwh.variant('misses', rel) ~ ', ' ~ relevant ~ ')',
    'least(' ~ rankwh.variant('all_irrelevant', rel) ~ ', ' ~ relevant ~ ')'
) -%}
{{ rankwh.ratio(rankwh.sum_if(rankwh.is_hit(none, rel), '1 - ' ~ penalty), 'max(' ~ relevant ~ ')') }}
{%- endmacro %}


{% macro about_bpref() %}
{{ return({
    'text': 'How seldom judged irrelevant items come before relevant ones.',
    'options': {'rel': none},
    'windows': ['misses', 'all_relevant', 'all_irrelevant'],
    'cutoff': false,
    'whole_list': 'always'
}) }}
{% endmacro %}
