{# For each of some days: the share of the arms' requests that came from users who otherwise got only the other arm. #}
with requests as (
    select dt, user_id, {{ rankwh.is_in_b(cohort) }} as is_b from recommendation_metrics where is_b is not null
),

loyal as (
    select user_id, min(is_b) as is_b
    from requests
    where {{ rankwh.is_among_days('dt', cohort.days) }}
    group by user_id
    having min(is_b) = max(is_b)
)

select dt, {{ rankwh.count_if('loyal.is_b <> requests.is_b') }} / count(*) as share
from requests
left join loyal using (user_id)
where {{ rankwh.is_among_days('dt', days) }}
group by dt
order by dt
