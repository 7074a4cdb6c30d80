{# A page never names a user. #}
select * exclude (user_id)
from recommendation_metrics
where request_id = {{ rankwh.literal(request_id) }}
order by dt desc
limit 1
