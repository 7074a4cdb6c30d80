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
    select
        accepted.dt,
        accepted.request_id,
        volumes.volume,
        sum(shown) over (
            partition by accepted.dt, accepted.model
            order by {{ rankwh.bytewise('md5(request_id)') }}
            rows unbounded preceding
        ) - shown as shown_before
    from accepted
    inner join models on models.dt = accepted.dt and models.model = accepted.model
    inner join volumes on volumes.dt = accepted.dt and volumes.volume < models.impressions
)

select dt, request_id
from drawn
where shown_before >= volume
