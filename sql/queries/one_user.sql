{# The staged impressions under every request id of the user who saw one request. #}
with own as (
    select request_id, user_id from stg_rankwh__impressions where request_id = {{ rankwh.literal(request_id) }}
)

select *
from stg_rankwh__impressions
where request_id in (
    select request_id from own
    union
    select request_id from stg_rankwh__impressions where user_id in (select user_id from own)
)
