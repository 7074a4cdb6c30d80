{# Average precision in which each relevant item weighs its seconds viewed; items with none are
   left out. Raw, it is the sum over the shown items of (weight so far) / (position × all weight).
   That can pass 1, so it is divided by the raw value of the best order: heaviest first, uncut. #}
{% macro weighted_ap(k=none, rel=none, norm='best', weight=none) -%}
{%- set weight = weight or rankwh.variant('seen_weight', rel) -%}
{%- set weighs = weight ~ ' is not null' -%}
{%- set shown = rankwh.sum_if(weighs ~ ' and ' ~ rankwh.is_within(k), weight ~ '_so_far / position') -%}
{%- set best = rankwh.sum_if(weighs, weight ~ '_best_so_far / ' ~ weight ~ '_best_position') -%}
{{ rankwh.ratio(shown, best if norm == 'best' else 'sum(' ~ weight ~ ')') }}
{%- endmacro %}


{% macro seen_weight(rel=none) -%}
case when {{ rankwh.is_relevant(rel) }} and weight > 0 then {{ rankwh.double('weight') }} end
{%- endmacro %}


{% macro about_weighted_ap() %}
{{ return({
    'text': 'Average precision weighted by seconds viewed.',
    'options': {'rel': none, 'norm': ['best', 'none']},
    'windows': ['seen_weight'],
    'reads': ['weight']
}) }}
{% endmacro %}
