-- One row per request of the days being built. A request with a `problem` is rejected, and the others are accepted.
{{ rankwh.materialize('view') }}

with cleaned as (
    select request_key, count(*) as shown, {{ rankwh.any_row('has_two_items') }} as has_two_items
    from {{ ref('int_rankwh__suspect_impressions') }}
    group by request_key
)

select
    logged.request_key,
    logged.dt,
    logged.request_id,
    logged.user_id,
    {%- for name in rankwh.request_ids() %}
    logged.{{ name }},
    {%- endfor %}
    coalesce(logged.model, 'default') as model,
    {%- for name in rankwh.request_facts() %}
    {{ 'logged.query' if name == 'query' else 'coalesce(logged.' ~ name ~ ", '(none)') as " ~ name }},
    {%- endfor %}
    logged.ts,
    logged.row_count,
    logged.item_rows,
    logged.last_position,
    coalesce(cleaned.shown, logged.item_rows) as shown,
    coalesce(logged.problem, case when cleaned.has_two_items then 'two_items' end) as problem
from {{ ref('int_rankwh__logged_requests') }} as logged
left join cleaned on cleaned.request_key = logged.request_key
