{# One row per event that names no request, and the listing that it credits, if any: the user's
   latest listing of the item, or for a favorite, cart or purchase the latest clicked one.
   Listings and events go on one timeline per user and item, because joining them would be
   quadratic for a heavy user. #}
{{ config(materialized='table') }}
{%- set window = rankwh.attribution_window() -%}
{%- set listings = ref('int_rankwh__listings') -%}
{%- set events = ref('int_rankwh__events') %}

with timeline as (
    select user_id, item_id, ts, request_id, listing_key, cast(null as bigint) as event_key, {{ rankwh.text('null') }} as event_type
    from {{ listings }}
    where user_id is not null

    union all

    select user_id, item_id, ts, request_id, cast(null as bigint), event_key, event_type
    from {{ events }}
    where request_id is null
),

{# A listing gets its own number; an event gets that of the latest listing. -#}
numbered as (
    select
        user_id,
        item_id,
        ts,
        listing_key,
        event_key,
        event_type,
        count(listing_key) over (
            partition by user_id, item_id
            order by ts, {{ rankwh.bytewise('request_id') }} nulls last
            rows unbounded preceding
        ) as nth
    from timeline
),

clicks as (
    select user_id, item_id, ts, nth
    from numbered
    where event_type = 'click'
    {%- if rankwh.has_events_by('request_id') %}

    union all

    select numbered.user_id, numbered.item_id, greatest(numbered.ts, credits.ts), numbered.nth
    from {{ ref('int_rankwh__credits_by_request') }} as credits
    inner join numbered on numbered.listing_key = credits.listing_key
    where credits.event_type = 'click'
    {%- endif %}
    {%- if 'click' in rankwh.row_outcomes() %}

    union all

    select numbered.user_id, numbered.item_id, numbered.ts, numbered.nth
    from {{ listings }} as listings
    inner join numbered on numbered.listing_key = listings.listing_key
    where listings.click <> 0
    {%- endif %}
),

after_clicks as (
    select user_id, item_id, ts, event_key, max(nth) over (partition by user_id, item_id order by ts) as nth
    from (
        select user_id, item_id, ts, cast(null as bigint) as event_key, nth from clicks
        union all
        select user_id, item_id, ts, event_key, cast(null as bigint) from numbered
        where event_type in ('favorite', 'cart', 'purchase')
    ) as actions
),

choices as (
    select
        actions.event_key,
        coalesce(
            max(case when actions.after_click then shown.listing_key end),
            max(shown.listing_key)
        ) as listing_key
    from (
        select user_id, item_id, ts, event_key, nth, false as after_click from numbered where event_key is not null
        union all
        select user_id, item_id, ts, event_key, nth, true from after_clicks where event_key is not null
    ) as actions
    inner join numbered as shown
        on shown.user_id = actions.user_id
        and shown.item_id = actions.item_id
        and shown.nth = actions.nth
    where shown.listing_key is not null and actions.ts <= shown.ts + {{ window }}
    group by actions.event_key
)

select
    events.event_type,
    events.value,
    events.ts,
    events.copies,
    listings.listing_key,
    listings.request_key,
    coalesce(listings.dt, events.day) as dt,
    listings.request_id,
    events.item_id,
    listings.position
from {{ events }} as events
left join choices on choices.event_key = events.event_key
left join {{ listings }} as listings on listings.listing_key = choices.listing_key
where events.request_id is null
