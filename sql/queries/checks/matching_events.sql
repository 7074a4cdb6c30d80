{# One event whose ids match an impression, however far apart their times are; or one that has no id to match by. #}
select 1 as found from stg_rankwh__events where coalesce(request_id, user_id, device_id) is null and problem is null and {{ rankwh.is_signal() }}
union all
{%- for id in ['request_id', 'user_id', 'device_id'] %}
select 1 as found
from stg_rankwh__impressions as shown
where exists (
    select 1 from stg_rankwh__events as events
    where events.{{ id }} = shown.{{ id }} and events.item_id = shown.item_id
        and {{ rankwh.is_signal() }}{{ ' and events.request_id is null' if id != 'request_id' }}
)
{{ 'union all' if not loop.last }}
{%- endfor %}
limit 1
