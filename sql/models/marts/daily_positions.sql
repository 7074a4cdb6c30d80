-- One row per day, model and position: how often it was filled, clicked and relevant.
{{ rankwh.materialize('daily') }}
{%- set requests, keys = ref('int_rankwh__requests'), rankwh.by_model() %}

-- A list without gaps fills every position up to its length, so only the others need their impressions read.
with lengths as (
    select {{ keys }}, last_position, count(*) as requests
    from {{ requests }}
    where problem is null and last_position = shown
    group by {{ keys }}, last_position
),

filled as (
    select {{ keys }}, position, requests
    from ({{ rankwh.each_up_to('lengths', 'last_position', 'position') }}) as whole_lists

    union all

    select {{ keys }}, position, 1
    from {{ ref('int_rankwh__accepted_impressions') }} as impressions
    where exists (
        select 1 from {{ requests }} as requests
        where requests.last_position > requests.shown and requests.request_id = impressions.request_id and requests.dt = impressions.dt
    )
),

shown as (
    select {{ keys }}, cast(position as integer) as position, {{ rankwh.whole_sum('requests') }} as impressions
    from filled
    group by {{ keys }}, position
),

engaged as (
    select
        {{ rankwh.by_model('requests') }},
        behaviour.position,
        {{ rankwh.count_if('behaviour.clicked') }} as clicks,
        {{ rankwh.count_if('behaviour.behaviour_grade > 0') }} as relevant
    from {{ ref('int_rankwh__behaviour') }} as behaviour
    inner join {{ requests }} as requests on requests.request_key = behaviour.request_key
    group by {{ rankwh.by_model('requests') }}, behaviour.position
)

select
    {{ rankwh.by_model('shown') }},
    shown.position,
    shown.impressions,
    {{ rankwh.zero_or_null('engaged.clicks', [rankwh.can_measure('click')]) }} as clicks,
    {{ rankwh.zero_or_null('engaged.relevant', [rankwh.can_measure('behaviour')]) }} as relevant
from shown
left join engaged
    on {{ rankwh.same_model('engaged', 'shown') }}
    and engaged.position = shown.position
