{# One row per day, model and position: how often it was filled, clicked and relevant. #}
{{ config(materialized='incremental') }}

{# Most requests fill the same positions, so their sets of bits are counted before they are spelled out. -#}
with patterns as (
    select dt, coalesce(model, 'default') as model, block, positions, count(*) as requests
    from {{ ref('int_rankwh__request_parts') }} as parts
    where not {{ rankwh.is_suspect('parts', ref('int_rankwh__logged_requests')) | indent(4) }}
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

        select dt, model, position, 1 from {{ ref('int_rankwh__cleaned_slots') }}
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
