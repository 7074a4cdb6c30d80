{# One row per request of the days being built, as logged.
   A request is suspect if its rows disagree or a position is filled twice. Counting positions in
   blocks of 63 bits finds those at almost no cost, and only they need a closer look. #}
{{ config(materialized='table') }}
{%- set attributes = rankwh.attributes() %}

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
        min(ts) as ts,
        count(*) as row_count,
        count(position) as item_rows,
        {{ rankwh.count_small_values('position % 63') }} as positions
    from {{ ref('int_rankwh__impressions') }}
    where {{ rankwh.is_built_row() }}
    group by dt, request_id, user_id, model, {{ rankwh.quotient('position', 63) }}
)

select
    {{ rankwh.row_key('request_key') }}
    dt,
    request_id,
    min(user_id) as user_id,
    coalesce(min(model), 'default') as model,
    {%- for name in attributes %}
    case
        when min(least_{{ name }}) <> max(greatest_{{ name }}) then '(mixed)'
        else coalesce(min(least_{{ name }}), '(none)')
    end as {{ name }},
    {%- endfor %}
    min(ts) as ts,
    {{ rankwh.whole_sum('row_count') }} as row_count,
    {{ rankwh.whole_sum('item_rows') }} as item_rows,
    case
        when min(user_id) <> max(user_id) then 'two users in one request'
        when min(model) <> max(model) then 'two models in one request'
    end as problem,
    (
        sum(positions) < sum(item_rows)
        or min(user_id) <> max(user_id) or count(user_id) not in (0, count(*))
        or min(model) <> max(model) or count(model) not in (0, count(*))
    ) is true as is_suspect
from blocks
group by dt, request_id
