{# One row per day, model and position: how often it was filled, clicked and relevant. #}
{{ config(materialized='incremental') }}

{# Most requests fill the same positions, so their sets of bits are counted before they are spelled out. -#}
with patterns as (
    select dt, coalesce(model, 'default') as model, block, positions, count(*) as requests
    from {{ ref('int_rankwh__request_parts') }} as parts
    where not exists (
        select 1
        from {{ ref('int_rankwh__logged_requests') }} as suspects
        where suspects.is_suspect and suspects.request_id = parts.request_id and suspects.dt = parts.dt
    )
    group by dt, coalesce(model, 'default'), block, positions
),

shown as (
    select dt, model, position, {{ rankwh.whole_sum('requests') }} as impressions
    from (
        select dt, model, cast(block * 63 + bits.nth as integer) as position, requests
        from patterns
        cross join (values {% for nth in range(63) %}({{ nth }}){{ ', ' if not loop.last }}{% endfor %}) as bits (nth)
        where {{ rankwh.member('bits.nth', 'positions') }} = 1

        union all

        select requests.dt, requests.model, slots.position, 1
        from {{ ref('int_rankwh__suspect_slots') }} as slots
        inner join {{ ref('int_rankwh__requests') }} as requests on requests.request_key = slots.request_key
        where requests.is_suspect and requests.problem is null
    ) as filled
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
    inner join {{ ref('int_rankwh__requests') }} as requests on requests.request_key = behaviour.request_key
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
