{# One row per user who has entered the test. Only a user of both arms needs their requests put in order. #}
with requests as not materialized (
    select
        dt,
        user_id,
        revenue,
        dt >= date '{{ cohort.days[0] }}' as is_in_range,
        {{ rankwh.is_in_b(cohort) }} as is_b,
        {{ rankwh.request_order() }} as request_order
    from recommendation_metrics
    where {{ rankwh.is_compared(cohort, cohort.all_days) }} and user_id is not null
),

sums as (
    select
        user_id,
        min(dt) filter (where is_b is not null) as first_day,
        {{ rankwh.count_if('not is_b') }} as a_requests,
        {{ rankwh.count_if('is_b') }} as b_requests,
        count(*) - a_requests - b_requests as other_requests,
        bool_or(is_in_range and not is_b) as is_served_by_a,
        bool_or(is_in_range and is_b) as is_served_by_b,
        sum(revenue) filter (where is_in_range and is_b is not null) as revenue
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
