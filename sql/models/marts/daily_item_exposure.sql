{# One row per day, model and item shown. #}
{{ config(materialized='incremental') }}

select
    slots.dt,
    slots.model,
    slots.item_id,
    count(*) as impressions,
    count(*) - count(surplus.request_id) as sampled_impressions
from {{ ref('int_rankwh__slots') }} as slots
left join {{ ref('int_rankwh__surplus_requests') }} as surplus
    on surplus.request_id = slots.request_id
    and surplus.dt = slots.dt
group by slots.dt, slots.model, slots.item_id
