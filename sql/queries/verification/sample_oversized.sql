{# The ids of each request, and each user, that has too many rows to recompute. #}
with logged as (
    {%- for name in ['impressions', 'events'] if name in columns %}
    select {{ rankwh.both_ids(columns[name]) }} from sample_{{ name }}
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

sized as (
    select
        request_id,
        user_id,
        sum(count(request_id)) over (partition by request_id) as request_rows,
        sum(count(user_id)) over (partition by user_id) as user_rows
    from logged
    group by request_id, user_id
)

select request_id, user_id
from sized
where request_rows > {{ most }}{{ ' or user_rows > ' ~ most if by_user }}
