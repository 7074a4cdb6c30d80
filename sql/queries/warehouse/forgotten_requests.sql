{# The day's requests by forgotten users. One whose id mentions its user gets a new id. #}
select
    request_id as rankwh_request,
    user_id as rankwh_user,
    case when mentions(request_id, user_id) then {{ new_id }} else request_id end as rankwh_new_id
from recommendation_metrics
where user_id in (
    select user_id
    from (select distinct user_id from recommendation_metrics)
    where digest_of(user_id) in (select digest from forgotten)
)
