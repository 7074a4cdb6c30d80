{# One row per user of two arms. Only a user of both needs their requests put in order. #}
with requests as not materialized (
    select dt, user_id, revenue, {{ rankwh.is_in_b(pair) }} as is_b, {{ rankwh.request_order() }} as request_order
    from recommendation_metrics
    where {{ rankwh.is_compared(pair, pair.days) }} and user_id is not null
),

sums as (
    select
        user_id,
        min(dt) filter (where is_b is not null) as first_day,
        {{ rankwh.count_if('not is_b') }} as a_requests,
        {{ rankwh.count_if('is_b') }} as b_requests,
        count(*) - a_requests - b_requests as other_requests,
        sum(revenue) filter (where is_b is not null) as revenue
    from requests
    group by user_id
),

in_both as (
    select user_id, arg_min(is_b, request_order) as is_first_in_b
    from requests
    semi join (select user_id from sums where a_requests > 0 and b_requests > 0) using (user_id)
    group by user_id
)

select sums.*, a_requests + b_requests as requests, coalesce(is_first_in_b, b_requests > 0) as is_first_in_b
from sums
left join in_both using (user_id)
where a_requests + b_requests > 0
