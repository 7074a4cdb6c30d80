-- One row per day and check. A day is final only if no check is `open`. The runner publishes no day that a check
-- has `refused`, and under dbt a data test fails on one. Each check is a model of sql/models/health.
{{ rankwh.materialize('daily') }}
{#- Each check, and what a finding means: refused; open; or late, which is open while rows may still arrive. #}
{%- set checks = {
    'rejected_rows': 'refused',
    'shared_user': 'refused',
    'clock': 'refused',
    'ids': 'refused',
    'behaviour': 'refused',
    'currencies': 'refused',
    'twin_purchases': 'refused',
    'missing_values': 'refused',
    'event_holes': 'late',
    'impression_holes': 'late',
    'stray_clicks': 'late',
    'window': 'open'
} %}

with findings as (
    {%- for check, effect in checks.items() %}
    select dt, '{{ check }}' as name, '{{ effect }}' as effect, size, detail from {{ ref('health_rankwh__' ~ check) }}
    {{- '\n    union all' if not loop.last }}
    {%- endfor %}
    {%- if rankwh.variable('runner_checks', none) %}
    union all
    select dt, name, effect, size, detail from runner_findings
    {%- endif %}
),

largest as (
    select *, row_number() over (partition by dt, name order by size desc, {{ rankwh.bytewise('detail') }}) as nth
    from findings
),

checks as (
    {%- for check in checks | list + rankwh.variable('runner_checks', []) %}
    select {{ rankwh.text(rankwh.literal(check)) }} as name{{ ' union all' if not loop.last }}
    {%- endfor %}
),

days as (
    select distinct dt from {{ ref('rankwh', 'daily_quality') }} where input = 'impressions' and {{ rankwh.is_built('dt') }}
)

select
    days.dt,
    checks.name as {{ rankwh.identifier('check') }},
    case
        when largest.effect is null then 'ok'
        when largest.effect = 'open' or (largest.effect = 'late' and days.dt > {{ rankwh.last_final_day() }}) then 'open'
        when {{ rankwh.is_forced('days.dt') }} then 'forced'
        else 'refused'
    end as status,
    largest.detail
from days
cross join checks
left join largest on largest.dt = days.dt and largest.name = checks.name and largest.nth = 1
