{# One row per event, or outcome in an impression's row, that counts toward a request. #}
{{ config(materialized='incremental') }}

select
    credits.dt,
    listings.request_id,
    listings.item_id,
    credits.position,
    credits.event_type,
    credits.value,
    credits.ts
from {{ ref('int_rankwh__credits') }} as credits
inner join {{ ref('int_rankwh__listings') }} as listings on listings.listing_key = credits.listing_key
where credits.request_key is not null
