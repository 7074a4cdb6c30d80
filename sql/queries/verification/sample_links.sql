{# Each user and device that a row names together, but for ids with over `most` partners. #}
with logged as (
    {%- for log in rankwh.linking_logs() %}
    select distinct user_id, device_id from source_{{ log }} where {{ rankwh.is_nearby() }} and user_id is not null
    {{ 'union' if not loop.last }}
    {%- endfor %}
),

pairs as (
    select * from logged
    where device_id is not null and not {{ rankwh.is_anonymous('user_id') }} and not {{ rankwh.is_anonymous('device_id') }}
)

select * from pairs
{%- for id in ['user_id', 'device_id'] if most %}
{{ 'where' if loop.first else 'and' }} {{ id }} not in (select {{ id }} from pairs group by {{ id }} having count(*) > {{ most }})
{%- endfor %}
