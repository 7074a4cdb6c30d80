-- One row per user, device and time that a row names together, on and near the days being built.
-- An event of any type is a link, so a sign-in needs no item.
{{ rankwh.materialize('table') }}

{% for log in rankwh.linking_logs() -%}
select distinct user_id, device_id, ts, day
from {{ ref('stg_rankwh__' ~ log) }}
where {{ rankwh.is_sound(log) }} and {{ rankwh.is_nearby() }} and user_id is not null and device_id is not null
{{ '\nunion all\n' if not loop.last }}
{% else -%}
-- No log has both ids.
select user_id, {{ rankwh.text('null') }} as device_id, ts, day from {{ ref('stg_rankwh__impressions') }} where false
{% endfor %}
