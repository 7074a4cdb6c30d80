-- A type of event whose ids do not meet those of the impressions: they would under another spelling, or they
-- name variants of the listed items, or none does.
{{ rankwh.materialize('view') }}
{%- set impressions = ref('int_rankwh__accepted_impressions') %}
{%- set mapping = rankwh.literal(rankwh.variable('item_mapping', 'item_id')) %}

with hopeless as (
    select rates.*
    from {{ ref('int_rankwh__match_rates') }} as rates
    inner join (select dt, sum(lists) as lists from {{ ref('int_rankwh__lists_by_tick') }} group by dt) as days on days.dt = rates.dt
    where rates.unmatched >= 20
        and 100 * rates.matched < least(rates.unmatched, days.lists)
        -- A quiet day may well have late purchases for a busier day's lists, and none for its own.
        and (rates.event_type = 'click' or days.lists >= 100)
),

missed as (
    select hopeless.*, coalesce(credits.request_id, credits.user_id, credits.device_id) as id, credits.item_id
    from {{ ref('int_rankwh__credits') }} as credits
    inner join hopeless
        on hopeless.dt = credits.dt and hopeless.event_type = credits.event_type and hopeless.matched_by = credits.matched_by
    where credits.item_key is null
),

known as (
    select distinct requests.dt, kinds.matched_by, {{ rankwh.id_of('requests', 'kinds.matched_by') }} as id
    from {{ ref('int_rankwh__requests') }} as requests
    inner join (select distinct dt, matched_by from hopeless) as kinds on kinds.dt = requests.dt
),

items as (
    select distinct dt, item_id from {{ impressions }} where dt in (select dt from hopeless)
),

of_events as (
    select
        missed.dt,
        event_type,
        missed.matched_by,
        matched,
        unmatched,
        min(missed.id) as id,
        min(missed.item_id) as item_id,
        count(distinct missed.id) as ids,
        count(known.id) as known_people,
        count(items.item_id) as known_items
    from missed
    left join known on known.dt = missed.dt and known.matched_by = missed.matched_by and known.id = missed.id
    left join items on items.dt = missed.dt and items.item_id = missed.item_id
    group by missed.dt, event_type, missed.matched_by, matched, unmatched
),

of_impressions as (
    select known.dt, matched_by, min(id) as id, min(first_items.item_id) as item_id
    from known
    inner join (select dt, min(item_id) as item_id from items group by dt) as first_items on first_items.dt = known.dt
    group by known.dt, matched_by
)

select
    dt,
    events + unmatched as size,
    {{ rankwh.finding(
        "{} of {} {} events match no impression, and many would if their ids were spelled alike: {}.",
        "Map the ids under [events.columns] or [impressions.columns] so that they are equal as text.",
        ['unmatched', 'events', 'event_type', 'example']
    ) }} as detail
from {{ ref('int_rankwh__near_misses') }}
where repair = 'ids'

union all

select
    dt,
    events + unmatched,
    {{ rankwh.finding(
        "{} of {} {} events match no impression, and many name a variant of a listed item: {}.",
        "Under [events.columns], map item_id to the id that the lists have",
        ['unmatched', 'events', 'event_type', 'example']
    ) }} || case
        when mark is null or marks is null then '.'
        when marks = 0 then {{ rankwh.sentence(": item_id = \"split_part({}, '{}', 1)\"", [mapping, 'mark']) | indent(4) }}
        else {{ rankwh.sentence(": item_id = \"regexp_extract({}, '^[^{}]*([{}][^{}]*){0,{}}')\"", [mapping, 'mark', 'mark', 'mark', 'marks']) | indent(4) }}
    end
from {{ ref('int_rankwh__near_misses') }}
where repair = 'variant'

union all

-- Purchases that name only a person may all follow no list. That takes fewer of them to rule out if their people, or
-- their items, are in no list at all.
select
    of_events.dt,
    0,
    {{ rankwh.finding(
        "only {} of {} {} events match an impression. They have {} '{}' and item_id '{}', and the impressions have '{}' and '{}'.",
        "Map the ids so that they are equal as text, and check that both logs keep the same time.
        If these events belong to no list, leave them out with `where`.",
        ['matched', 'matched + unmatched', 'event_type', 'of_events.matched_by', 'of_events.id', 'of_events.item_id',
         'shown.id', 'shown.item_id']
    ) }}
from of_events
inner join of_impressions as shown on shown.dt = of_events.dt and shown.matched_by = of_events.matched_by
where of_events.matched_by = 'request_id' or event_type = 'click'
    or (matched = 0 and ids >= case when known_items = 0 then 30 when known_people = 0 then 50 else 100 end)
