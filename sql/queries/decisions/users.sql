{# One row per user of two arms. #}
with requests as (
    select dt, user_id, revenue, {{ rankwh.is_in_b(pair) }} as is_b, {{ rankwh.request_order() }} as request_order
    from recommendation_metrics
    where {{ rankwh.is_among_days('dt', pair.days) }} and user_id is not null
)

select
    user_id,
    min(dt) filter (where is_b is not null) as first_day,
    arg_min(is_b, request_order) as is_first_in_b,
    {{ rankwh.count_if('not is_b') }} as a_requests,
    {{ rankwh.count_if('is_b') }} as b_requests,
    count(is_b) as requests,
    count(*) - count(is_b) as other_requests,
    sum(revenue) filter (where is_b is not null) as revenue
from requests
group by user_id
having count(is_b) > 0
