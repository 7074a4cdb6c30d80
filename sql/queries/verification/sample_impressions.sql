{# Every row under the drawn request ids, and under the ids of all that the drawn users were shown on the days around. #}
with ids as (
    select request_id from sample_keys
    {%- if by_user %}
    union all
    select request_id from source_impressions
    where {{ rankwh.is_nearby() }} and user_id in (select user_id from sample_keys)
    {%- endif %}
)

select *
from source_impressions
where {{ rankwh.is_nearby() }} and {{ may_be_drawn }}
    and (request_id in (select request_id from ids){{ ' or ' ~ rankwh.is_logged() if is_whole }})
