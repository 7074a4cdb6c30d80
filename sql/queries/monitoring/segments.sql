{# One row per segment of the days being drilled into. #}
{%- set fraction = rankwh.fraction(measure) %}
select
    {{ rankwh.identifier(dimension) }} as segment,
    count(*) as requests,
    coalesce({{ rankwh.exact_sum(fraction.numerator) }}, 0) as numerator,
    {{ rankwh.double('sum(' ~ fraction.denominator ~ ')') }} as denominator,
    percentile({{ rankwh.identifier(measure.column) }}, 0.5) as median
from recommendation_metrics
{%- if model is not none %}
where model = {{ rankwh.literal(model) }}
{%- endif %}
group by {{ rankwh.identifier(dimension) }}
