-- A stretch of a day that has almost no lists, although clicks in it name many. Those lists were not logged.

with clicks as (
    select
        dt,
        tick,
        {{ rankwh.double('sum(credits)') }} as trials,
        {{ rankwh.double(rankwh.sum_if('shown_tick is not null', 'credits')) }} as hits
    from {{ ref('int_rankwh__credits_by_tick') }}
    where event_type = 'click' and matched_by = 'request_id'
    group by dt, tick
),

series as (
    select clicks.*, 'click' as kind, coalesce(lists.lists, 0) as arrivals
    from clicks
    left join {{ ref('int_rankwh__lists_by_tick') }} as lists on lists.dt = clicks.dt and lists.tick = clicks.tick
),

stretches as (
    {{ rankwh.silent_stretches('series') | indent(4) }}
),

missing as (
    select stretches.dt, first_tick, last_tick, count(distinct credits.request_id) as lists, min(credits.request_id) as example
    from {{ ref('int_rankwh__credits') }} as credits
    inner join stretches on stretches.dt = credits.dt
    where credits.event_type = 'click'
        and credits.item_key is null
        and {{ rankwh.tick('credits.ts') }} between stretches.first_tick and stretches.last_tick
    group by stretches.dt, first_tick, last_tick
)

select
    dt,
    lists as size,
    {{ rankwh.finding(
        "almost no impressions were logged from {} to {} UTC, though clicks in that time name {} requests, such as '{}'.",
        "Export the impressions of those hours again.",
        [rankwh.time_of('first_tick'), rankwh.time_of('last_tick + 1'), 'lists', 'example']
    ) }} as detail
from missing
where lists >= 15
