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
    {{ unit }} as user_id,
    ({{ (rankwh.identifier(measure.column) ~ ' is not null') if measure.is_judged else 'true' }})::integer as volume,
    coalesce({{ rankwh.double(fraction.numerator) }}, 0) as numerator,
    coalesce({{ rankwh.double(fraction.denominator) }}, 0) as denominator,
    {{ rankwh.identifier(measure.column) }} as value,
    shown = 0 as is_empty
from {{ relation }}
where {{ rankwh.is_among_days('dt', days) }} and {{ selection.condition }}
    {{- ' and surface = ' ~ rankwh.literal(selection.surface) if selection.surface }}
{%- endfor %}
