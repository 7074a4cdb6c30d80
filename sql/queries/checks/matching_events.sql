{# One event whose ids match an impression, however far apart their times are; or one that has no id to match by. #}
select 1 as found from stg_rankwh__events where coalesce(request_id, user_id, device_id) is null and problem is null and {{ rankwh.is_signal() }}
union all
{%- for id in ['request_id', 'user_id', 'device_id'] %}
select 1 as found
from stg_rankwh__events as events
where {{ rankwh.is_signal() }}
    and {{ 'request_id is null' if id != 'request_id' else 'true' }}
    and exists (
        select 1 from stg_rankwh__impressions as shown
        where shown.{{ id }} = events.{{ id }} and shown.item_id = events.item_id
    )
{{ 'union all' if not loop.last }}
{%- endfor %}
limit 1
