{# How many users there are, how many requests the user of an average request made, and those far beyond the rest. #}
with users as (
    select user_id, count(*) as requests from recommendation_metrics where user_id is not null group by user_id
),

fence as (
    select greatest(50, 10 * quantile_disc(requests, 0.99)) as most from users
)

select
    count(*) as users,
    weighted_avg(requests, case when requests <= most then requests end) as repeats,
    list((user_id, requests) order by requests desc, user_id) filter (where requests > most) as busiest
from users
cross join fence
