{# Every row under the drawn request ids, and under the ids of all that the drawn people were shown on the days around. #}
with ids as (
    select request_id from sample_keys
    {%- if by_user %}
    union all
    select request_id from source_impressions
    where {{ rankwh.is_nearby() }} and {{ rankwh.is_of_sampled_people(columns.impressions) }}
    {%- endif %}
)

select *
from source_impressions
where {{ rankwh.is_nearby() }} and {{ may_be_drawn }}
    and (request_id in (select request_id from ids){{ ' or ' ~ rankwh.is_logged() if is_whole }})
