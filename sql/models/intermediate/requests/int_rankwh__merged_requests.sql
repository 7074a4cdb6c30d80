{# One row per request that may have several parts, put together.
   It is suspect if its users or models disagree, or a position is filled twice. #}
{{ config(materialized='table') }}
{%- set attributes = rankwh.attributes() -%}
{%- set parts = ref('int_rankwh__request_parts') -%}
{%- set id = rankwh.hash_of(['request_id']) %}

with blocks as (
    select
        dt,
        request_id,
        user_id,
        model,
        {%- for name in attributes %}
        min({{ name }}) as least_{{ name }},
        max({{ name }}) as greatest_{{ name }},
        {%- endfor %}
        min(part_key) as part_key,
        min(ts) as ts,
        sum(row_count) as row_count,
        sum(item_rows) as item_rows,
        {{ rankwh.bit_count('bit_or(positions)') }} as filled
    from {{ parts }}
    where {{ id }} in ({{ rankwh.repeated(id, parts) }})
    group by dt, request_id, user_id, model, block
)

select
    min(part_key) as request_key,
    dt,
    request_id,
    min(user_id) as user_id,
    min(model) as model,
    {%- for name in attributes %}
    case when min(least_{{ name }}) <> max(greatest_{{ name }}) then '(mixed)' else min(least_{{ name }}) end as {{ name }},
    {%- endfor %}
    min(ts) as ts,
    {{ rankwh.whole_sum('row_count') }} as row_count,
    {{ rankwh.whole_sum('item_rows') }} as item_rows,
    case
        when min(user_id) <> max(user_id) then 'two users in one request'
        when min(model) <> max(model) then 'two models in one request'
    end as problem,
    (
        sum(filled) < sum(item_rows)
        or min(user_id) <> max(user_id) or count(user_id) not in (0, count(*))
        or min(model) <> max(model) or count(model) not in (0, count(*))
    ) is true as is_suspect
from blocks
group by dt, request_id
