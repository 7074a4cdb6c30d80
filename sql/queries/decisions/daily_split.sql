{# One row per day: each arm's requests, new users and, if asked, active users. #}
with requests as (
    select dt, user_id, {{ rankwh.is_in_b(cohort) }} as is_b
    from recommendation_metrics
    where {{ rankwh.is_compared(cohort, cohort.all_days) }}
),

traffic as (
    select
        dt,
        {%- for arm, is_in in [('a', 'not is_b'), ('b', 'is_b')] %}
        {{ rankwh.count_if(is_in) }} as {{ arm }}_requests,
        {{ rankwh.count_if(is_in ~ ' and user_id is null') }} as {{ arm }}_lone,
        {{ 'count(distinct case when ' ~ is_in ~ ' then user_id end)' if with_active else 0 }} as {{ arm }}_active,
        {%- endfor %}
    from requests
    group by dt
),

arrivals as (
    select
        first_day as dt,
        {{ rankwh.count_if('not is_first_in_b') }} as a_new,
        {{ rankwh.count_if('is_first_in_b') }} as b_new
    from users
    group by first_day
)

select traffic.*, coalesce(a_new, 0) as a_new, coalesce(b_new, 0) as b_new
from traffic
left join arrivals using (dt)
order by dt
