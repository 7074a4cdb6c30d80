{# One row per request that is set aside so that a day's models are compared at equal volume.
   Each model keeps its requests, in the order of their ids' MD5, until it has shown as many items
   as the smallest model. A model with under 1,000 impressions and under 1% of the largest one's is
   too small to set that volume. #}
{{ config(materialized='table') }}

with accepted as (
    select dt, model, request_id, shown
    from {{ ref('int_rankwh__requests') }}
    where problem is null and shown > 0
),

models as (
    select dt, model, sum(shown) as impressions, max(sum(shown)) over (partition by dt) as largest
    from accepted
    group by dt, model
),

volumes as (
    select dt, min(impressions) as volume
    from models
    where impressions >= 1000 or impressions * 100 >= largest
    group by dt
),

drawn as (
    select accepted.*, volumes.volume, md5(request_id) as lot
    from accepted
    inner join models on models.dt = accepted.dt and models.model = accepted.model
    inner join volumes on volumes.dt = accepted.dt and volumes.volume < models.impressions
),

{# The lots are counted in bins, and the bins that fit whole are never sorted. -#}
bins as (
    select
        dt,
        model,
        substr(lot, 1, 2) as bin,
        sum(sum(shown)) over (partition by dt, model order by {{ rankwh.bytewise('substr(lot, 1, 2)') }}) as shown_so_far
    from drawn
    group by dt, model, substr(lot, 1, 2)
),

overflowing as (
    select
        drawn.dt,
        drawn.request_id,
        drawn.volume,
        bins.shown_so_far - sum(drawn.shown) over (
            partition by drawn.dt, drawn.model, bins.bin
            order by {{ rankwh.bytewise('lot') }} desc
            rows unbounded preceding
        ) as shown_before
    from drawn
    inner join bins on bins.dt = drawn.dt and bins.model = drawn.model and bins.bin = substr(drawn.lot, 1, 2)
    where bins.shown_so_far > drawn.volume
)

select dt, request_id
from overflowing
where shown_before >= volume
