{# The rows of daily_status. `days` has the columns dt and is_final, and `health` is their daily_health. #}
{% macro statuses(days, health) -%}
{%- set check = rankwh.identifier('check') -%}
{%- set holes = ['event_holes', 'impression_holes', 'stray_clicks'] -%}
{#- One fault often fails several checks. The first of these names its cause best. -#}
{%- set causes = ['files', 'rejected_rows', 'missing_events', 'lost_rows', 'shared_user', 'clock', 'ids', 'behaviour',
    'currencies', 'twin_purchases', 'missing_values'] + holes + ['window'] -%}
with findings as (
    select
        dt,
        case
            when status = 'refused' then 1
            when status = 'forced' then 2
            when {{ check }} in ('{{ holes | join("', '") }}') then 3
            else 4
        end as gravity,
        case {{ check }}{% for name in causes %} when '{{ name }}' then {{ loop.index }}{% endfor %} end as precedence,
        -- The lines after the first hold the remedy.
        {{ rankwh.without('detail', '\n.*') }} as cause
    from {{ health }}
    where status <> 'ok'
),

gravest as (
    select *, row_number() over (partition by dt order by gravity, precedence) as nth from findings
)

select
    days.dt,
    {{ rankwh.text("case
        when gravity = 1 then 'refused'
        when gravity in (2, 3) then 'doubtful'
        when days.is_final then 'final'
        else 'provisional'
    end") }} as status,
    {{ rankwh.text("case
        when gravity = 2 then 'it was forced, although ' || cause
        when cause is not null then cause
        when not days.is_final then 'events may still arrive for it.'
    end") }} as detail
from {{ days }} as days
left join gravest on gravest.dt = days.dt and gravest.nth = 1
{%- endmacro %}
