-- A day of 100 lists or more on which nobody did anything; or nobody clicked, although clicks are logged.
{%- set events = ref('int_rankwh__events_by_tick') %}
{%- set has_click = rankwh.has_column('impressions', 'click') %}

with busy as (
    select dt, {{ rankwh.whole_sum('lists') }} as lists
    from {{ ref('int_rankwh__lists_by_tick') }}
    group by dt
    having sum(lists) >= 100
),

earned as (
    select dt, {{ rankwh.sum_if("event_type = 'click'", 'credits') }} as clicks
    from {{ ref('int_rankwh__credits_by_tick') }}
    where shown_tick is not null
    group by dt
),

clicking_days as (
    select day from {{ events }} where event_type = 'click' group by day having sum(events) >= 50
)

select
    busy.dt,
    busy.lists as size,
    {{ rankwh.finding(
        'none of the {} lists has {}, so the figures would be zeros.',
        'Check that the export of events has run, and whether a type was renamed: map it under [events.types].'
        if rankwh.has_input('events') and not has_click else
        'Check whether the log has renamed a column or its values, and map it under [impressions.columns].',
        ['busy.lists', "case when earned.dt is null then 'any outcome or event' else 'a click' end"]
    ) }} as detail
from busy
left join earned on earned.dt = busy.dt
where case
    when earned.dt is null then {{ rankwh.can_measure('behaviour') | lower }}
    when earned.clicks = 0 then {{ has_click | lower }} or busy.dt - 1 in (select day from clicking_days)
end
