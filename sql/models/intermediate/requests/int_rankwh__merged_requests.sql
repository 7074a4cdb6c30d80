{# One row per request that may have several parts, put together.
   It is suspect if its users or models disagree, or a position is filled twice. #}
{{ config(materialized='table') }}
{%- set parts, id = ref('int_rankwh__request_parts'), rankwh.hash_of(['request_id']) %}

select
    min(part_key) as request_key,
    dt,
    request_id,
    min(user_id) as user_id,
    min(model) as model,
    {%- for name in rankwh.attributes() %}
    {{ rankwh.agreed(name) }} as {{ name }},
    {%- endfor %}
    min(ts) as ts,
    {{ rankwh.whole_sum('row_count') }} as row_count,
    {{ rankwh.whole_sum('item_rows') }} as item_rows,
    case
        when min(user_id) <> max(user_id) then 'two users in one request'
        when min(model) <> max(model) then 'two models in one request'
    end as problem,
    (
        sum({{ rankwh.bit_count('positions') }}) < sum(item_rows)
        or min(user_id) <> max(user_id) or count(user_id) not in (0, count(*))
        or min(model) <> max(model) or count(model) not in (0, count(*))
    ) is true as is_suspect
from {{ parts }}
where {{ id }} in ({{ rankwh.repeated(id, parts) }})
group by dt, request_id
