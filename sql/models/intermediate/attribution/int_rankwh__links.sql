-- One row per time that the logs name a user and a device together, on and near the days being built.
-- An event of any type is a link, so a sign-in needs no item.
{{ rankwh.materialize('table') }}
{%- set impressions, has_both = ref('int_rankwh__impressions'), 'user_id is not null and device_id is not null' %}

{% if 'impressions' not in rankwh.linking_logs() -%}
select user_id, device_id, ts, day from {{ impressions }} where false
{%- else -%}
select distinct user_id, device_id, ts, day
from {{ ref('int_rankwh__viewers') if rankwh.matches_devices() else impressions }}
where {{ has_both }}
{%- endif %}
{%- if 'events' in rankwh.linking_logs() %}

union all

select user_id, device_id, ts, day
from {{ ref('stg_rankwh__events') }}
where {{ rankwh.is_sound('events') }} and {{ rankwh.is_nearby() }} and {{ has_both }}
{%- endif %}
