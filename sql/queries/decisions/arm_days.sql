{# One row per day and value of the column that holds the arms, the busiest arm first. #}
with days as (
    select {{ rankwh.identifier(column) }} as arm, dt, count(*) as requests
    from recommendation_metrics
    where {{ rankwh.identifier(column) }} is not null
    group by {{ rankwh.identifier(column) }}, dt
)

select arm, dt, requests
from days
order by sum(requests) over (partition by arm) desc, arm, dt
