{# One row per day, model and position: how often it was filled, clicked and relevant. #}
{{ config(materialized='incremental') }}

with shown as (
    select dt, model, position, count(*) as impressions
    from {{ ref('int_rankwh__slots') }}
    group by dt, model, position
),

engaged as (
    select
        requests.dt,
        requests.model,
        behaviour.position,
        {{ rankwh.count_if('behaviour.clicked') }} as clicks,
        {{ rankwh.count_if('behaviour.grade > 0') }} as relevant
    from {{ ref('int_rankwh__behaviour') }} as behaviour
    inner join {{ ref('int_rankwh__logged_requests') }} as requests on requests.request_key = behaviour.request_key
    group by requests.dt, requests.model, behaviour.position
)

select
    shown.dt,
    shown.model,
    shown.position,
    shown.impressions,
    coalesce(engaged.clicks, 0) as clicks,
    coalesce(engaged.relevant, 0) as relevant
from shown
left join engaged
    on engaged.dt = shown.dt
    and engaged.model = shown.model
    and engaged.position = shown.position
