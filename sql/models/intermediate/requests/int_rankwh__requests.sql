-- One row per request of the days being built. One without a `problem` is accepted. One with `no_person`
-- could earn no credit, and is only counted. The others are rejected.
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
    coalesce(
        {%- if rankwh.needs_people() %}
        case when days.dt is not null and {{ rankwh.is_nameless('logged') }} then 'no_person' end,
        {%- endif %}
        logged.problem,
        case when cleaned.has_two_items then 'two_items' end
    ) as problem
from {{ ref('int_rankwh__logged_requests') }} as logged
left join cleaned on cleaned.request_key = logged.request_key
{%- if rankwh.needs_people() %}
left join {{ ref('int_rankwh__nameless_days') }} as days on days.dt = logged.dt
{%- endif %}
