{# One row per event that names a request, and the listing that it credits, if any.
   It may come up to an hour before the impression, as clocks differ. Where an id is reused on
   another day, the nearer listing wins. #}
{{ config(materialized='table') }}

with candidates as (
    select
        events.event_key,
        events.event_type,
        events.value,
        events.ts,
        events.day,
        events.copies,
        listings.listing_key,
        listings.request_key,
        listings.dt,
        listings.position,
        listings.request_ts,
        row_number() over (
            partition by events.event_key
            order by
                abs({{ rankwh.epoch_seconds('events.ts') }} - {{ rankwh.epoch_seconds('listings.ts') }}),
                listings.ts,
                {{ rankwh.bytewise('listings.user_id') }} nulls last
        ) as nearness
    from {{ ref('int_rankwh__events') }} as events
    left join {{ ref('int_rankwh__listings') }} as listings
        on listings.request_id = events.request_id
        and listings.item_id = events.item_id
        and events.ts >= listings.ts - {{ rankwh.hours(1) }}
        and events.ts <= listings.ts + {{ rankwh.attribution_window() }}
    where events.request_id is not null
)

select
    event_type,
    value,
    ts,
    copies,
    listing_key,
    case when ts <= request_ts + {{ rankwh.attribution_window() }} then request_key end as request_key,
    coalesce(dt, day) as dt,
    position
from candidates
where nearness = 1
