{# The ids of each request, user and device that has too many rows to recompute. #}
with logged as (
    {%- for name in ['impressions', 'events'] if name in columns %}
    select {{ rankwh.sample_ids(columns[name]) }} from sample_{{ name }}
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

sized as (
    select
        request_id,
        user_id,
        device_id,
        sum(count(request_id)) over (partition by request_id) as request_rows,
        sum(count(user_id)) over (partition by user_id) as user_rows,
        sum(count(device_id)) over (partition by device_id) as device_rows
    from logged
    group by request_id, user_id, device_id
)

select request_id, user_id, device_id
from sized
where request_rows > {{ most }}{{ ' or user_rows > ' ~ most ~ ' or device_rows > ' ~ most if by_user }}
