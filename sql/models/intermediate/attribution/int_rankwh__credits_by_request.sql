{# One row per event that names a request, and the listing that it credits, if any.
   It may come up to an hour before the impression, as clocks differ. #}
{{ config(materialized='table') }}
{%- set window = rankwh.attribution_window() -%}
{%- set events = ref('int_rankwh__events') -%}
{%- set listings = ref('int_rankwh__listings') -%}
{%- set pair = rankwh.hash_of(['request_id', 'item_id']) -%}
{%- set matches -%}
listings.request_id = events.request_id
    and listings.item_id = events.item_id
    and events.ts between listings.ts - {{ rankwh.hours(1) }} and listings.ts + {{ window }}
{%- endset %}

with reused as (
    select * from {{ listings }} where {{ pair }} in ({{ rankwh.repeated(pair, listings) }})
),

{# Where an id is used again on another day, the nearer listing wins. -#}
contested as (
    select
        events.ts,
        listings.listing_key,
        dense_rank() over (
            partition by events.request_id, events.item_id, events.ts
            order by
                abs({{ rankwh.epoch_seconds('events.ts') }} - {{ rankwh.epoch_seconds('listings.ts') }}),
                listings.ts
                {%- if rankwh.has_events_by('user_id') %},
                {{ rankwh.bytewise('listings.user_id') }} nulls last
                {%- endif %}
        ) as nearness
    from {{ events }} as events
    inner join reused as listings
        on {{ matches | indent(4) }}
)

select
    events.event_type,
    events.value,
    events.ts,
    events.copies,
    listings.listing_key,
    case when events.ts <= listings.request_ts + {{ window }} then listings.request_key end as request_key,
    coalesce(listings.dt, events.day) as dt,
    events.request_id,
    events.item_id,
    listings.position
from {{ events }} as events
left join {{ listings }} as listings
    on {{ matches }}
where events.request_id is not null
    and not exists (
        select 1 from contested
        where contested.nearness > 1
            and contested.ts = events.ts
            and contested.listing_key = listings.listing_key
    )
