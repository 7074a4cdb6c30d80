{# One row per selected request of the two periods, with its part of the metric.
   One that judgments leave unscored adds no volume. #}
{%- set fraction = rankwh.fraction(measure) %}
{%- for relation, days in periods if days %}
{{ 'union all' if not loop.first }}
select
    {{ loop.first }} as is_now,
    {%- for name in by %}
    coalesce({{ rankwh.identifier(name) }}, '(none)') as key_{{ loop.index }},
    {%- endfor %}
    dt,
    request_id,
    user_id,
    ({{ (rankwh.identifier(measure.column) ~ ' is not null') if rankwh.has_input('judgments') and not measure.logs_only else 'true' }})::integer as volume,
    coalesce({{ rankwh.double(fraction.numerator) }}, 0) as numerator,
    coalesce({{ rankwh.double(fraction.denominator) }}, 0) as denominator,
    {{ rankwh.identifier(measure.column) }} as value,
    shown = 0 as is_empty
from {{ relation }}
where {{ rankwh.is_among_days('dt', days) }} and {{ selection.condition }}
{%- endfor %}
