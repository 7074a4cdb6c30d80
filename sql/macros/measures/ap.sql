{# Average precision: the sum of the precision at each relevant position, over a divisor.
   The divisor is R, all the relevant items, as in trec_eval; or with `norm`: min(R, k), k, or
   the relevant items within the cutoff. #}
{% macro ap(k=none, rel=none, norm='r') -%}
{%- if norm == 'k' and k is none -%}
{{ rankwh.refuse_measure('ap(norm=k)', 'It divides by the cutoff, so give one: ap(norm=k)@10.') }}
{%- endif -%}
{%- set is_hit = rankwh.is_hit(k, rel) -%}
{%- set relevant = rankwh.count_if(rankwh.is_relevant(rel)) -%}
{%- set divisors = {
    'r': relevant,
    'min': 'least(' ~ relevant ~ ', ' ~ k ~ ')' if k else relevant,
    'k': k,
    'hits': rankwh.count_if(is_hit)
} -%}
{{ rankwh.ratio(rankwh.sum_if(is_hit, rankwh.double(rankwh.variant('hits', rel)) ~ ' / position'), divisors[norm]) }}
{%- endmacro %}


{% macro about_ap() %}
{{ return({
    'text': 'Average precision; its mean is MAP.',
    'options': {'rel': none, 'norm': ['r', 'min', 'k', 'hits']},
    'windows': ['hits'],
    'aliases': ['map', 'map_cut', 'average_precision']
}) }}
{% endmacro %}
