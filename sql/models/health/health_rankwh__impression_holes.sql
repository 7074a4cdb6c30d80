-- A stretch of a day that has almost no lists, although it has many clicks that match none. Those lists were not logged.
{{ rankwh.materialize('view') }}
{%- set id = 'coalesce(request_id, user_id, device_id)' %}

with clicks as (
    select
        dt,
        matched_by as kind,
        tick,
        {{ rankwh.double('sum(credits)') }} as trials,
        {{ rankwh.double(rankwh.sum_if('shown_tick is not null', 'credits')) }} as hits
    from {{ ref('int_rankwh__credits_by_tick') }}
    where event_type = 'click' and matched_by <> 'row'
    group by dt, matched_by, tick
),

series as (
    select clicks.*, coalesce(lists.lists, 0) as arrivals
    from clicks
    left join {{ ref('int_rankwh__lists_by_tick') }} as lists on lists.dt = clicks.dt and lists.tick = clicks.tick
),

stretches as (
    {{ rankwh.silent_stretches('series', ['dt', 'kind']) | indent(4) }}
),

-- Clicks that name only a person may come from elsewhere, so they tell only if the day's others nearly all match.
telling as (
    select stretches.*
    from stretches
    inner join {{ ref('int_rankwh__match_rates') }} as rates
        on rates.dt = stretches.dt and rates.matched_by = stretches.kind and rates.event_type = 'click'
    where stretches.kind = 'request_id' or 4 * (rates.unmatched - stretches.trials) <= rates.matched
),

missing as (
    select telling.dt, kind, first_tick, last_tick, count(distinct {{ id }}) as ids, min({{ id }}) as example
    from {{ ref('int_rankwh__credits') }} as credits
    inner join telling on telling.dt = credits.dt and telling.kind = credits.matched_by
    where credits.event_type = 'click'
        and credits.item_key is null
        and {{ rankwh.tick('credits.ts') }} between telling.first_tick and telling.last_tick
    group by telling.dt, kind, first_tick, last_tick
)

select
    dt,
    ids as size,
    {{ rankwh.finding(
        "almost no impressions were logged from {} to {} UTC, though clicks in that time have {} values of {}, such as '{}'.",
        "Export the impressions of those hours again.",
        [rankwh.time_of('first_tick'), rankwh.time_of('last_tick + 1'), 'ids', 'kind', 'example']
    ) }} as detail
from missing
where ids >= 15
