{# One row per day, model and metric from recommendation_metrics; with a dimension, per segment too.
   One pass makes every sum; the sums are then turned into rows. #}
{% macro roll_up(requests, health, dimension=none) -%}
{%- set measures = rankwh.daily_measures() -%}
{%- set keys = rankwh.by_model() ~ (', segment' if dimension else '') -%}
with sums as (
    select
        {{ rankwh.by_model() }},
        {%- if dimension %}
        {{ rankwh.identifier(dimension) }} as segment,
        {%- endif %}
        {%- for measure in measures %}
        {%- set fraction = rankwh.fraction(measure) %}
        {{ rankwh.exact_sum(fraction.numerator) }} as numerator_{{ loop.index }},
        {{ rankwh.exact_sum(fraction.denominator) if measure.family == 'team' else rankwh.double('sum(' ~ fraction.denominator ~ ')') }} as denominator_{{ loop.index }},
        {%- endfor %}
        count(*) as requests
    from {{ requests }}
    where {{ rankwh.is_built('dt') }}
    group by {{ rankwh.by_model() }}{{ ', ' ~ rankwh.identifier(dimension) if dimension }}
),

metrics as (
    {%- for measure in measures %}
    select {{ loop.index }} as nth, {{ rankwh.text(rankwh.literal(measure.name)) }} as metric{{ ' union all' if not loop.last }}
    {%- endfor %}
),

fractions as (
    select
        {{ keys }},
        metric,
        {%- for part in ['numerator', 'denominator'] %}
        coalesce({{ rankwh.nth_of(part, measures | length) }}, 0) as {{ part }},
        {%- endfor %}
        requests
    from sums
    cross join metrics
)

select
    {{ rankwh.by_model() }},
    {%- if dimension %}
    {{ rankwh.text(rankwh.literal(dimension)) }} as dimension,
    segment,
    {%- endif %}
    metric,
    numerator / nullif(denominator, 0) as value,
    numerator,
    denominator,
    requests,
    {{ rankwh.is_final(health) }} as is_final,
    {%- for name, metric in rankwh.setting('metrics').items() %}
    {{ 'case metric ' if loop.first }}when {{ rankwh.literal(name) }} then {{ rankwh.fingerprint_of_rules(metric) }}
    {%- endfor %}
    {{ 'else ' ~ rankwh.fingerprint_of_rules() ~ ' end' if rankwh.setting('metrics') else rankwh.fingerprint_of_rules() }} as rules
from fractions
{%- endmacro %}


{% macro nth_of(prefix, count) -%}
case nth{% for nth in range(1, count + 1) %} when {{ nth }} then {{ prefix }}_{{ nth }}{% endfor %} end
{%- endmacro %}
