{# The sums of Split.is_one_way on some `days`. Each of the `changes` may give a user another arm, so they begin anew. #}
with stages as (
    select user_id, {{ rankwh.count_if('is_b') }} - count(*) * arg_min(is_b, request_order)::integer as drift
    from (
        select dt, user_id, {{ rankwh.is_in_b(cohort) }} as is_b, {{ rankwh.request_order() }} as request_order
        from recommendation_metrics
        where {{ rankwh.is_among_days('dt', days) }}
    )
    semi join (select user_id from users where a_requests > 0 and b_requests > 0) using (user_id)
    where is_b is not null
    group by user_id{{ ', ' ~ rankwh.stage_of('dt', changes) if changes }}
)

select sum(drift), sum(drift * drift)
from (select sum(drift)::double as drift from stages group by user_id)
