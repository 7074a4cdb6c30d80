{# One row per request of the days being built. Those with a `problem` are rejected. #}

with cleaned as (
    select
        request_key,
        count(*) as shown,
        {{ rankwh.count_if('is_contested') }} as contested
    from {{ ref('int_rankwh__suspect_slots') }}
    group by request_key
)

select
    logged.request_key,
    logged.dt,
    logged.request_id,
    logged.user_id,
    coalesce(logged.model, 'default') as model,
    {%- for name in rankwh.attributes() %}
    coalesce(logged.{{ name }}, '(none)') as {{ name }},
    {%- endfor %}
    logged.ts,
    logged.row_count,
    logged.item_rows,
    logged.is_suspect,
    coalesce(cleaned.shown, logged.item_rows) as shown,
    coalesce(logged.problem, case when cleaned.contested > 0 then 'two items in one position' end) as problem
from {{ ref('int_rankwh__logged_requests') }} as logged
left join cleaned on cleaned.request_key = logged.request_key
