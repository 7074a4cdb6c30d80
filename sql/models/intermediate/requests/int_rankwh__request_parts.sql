{# One row per request of the days being built; or several, if its users or models disagree or its list is long.
   `positions` has a bit for each filled position of one `block` of 63, so a position that is filled
   twice shows at almost no cost. #}
{{ config(materialized='table', meta={'row_key': 'part_key'}) }}
{%- set keys = 'dt, request_id, user_id, model' %}

select
    {{ rankwh.row_key('part_key') }}
    {{ keys }},
    {%- for name in rankwh.attributes() %}
    {{ rankwh.agreed(name) }} as {{ name }},
    {%- endfor %}
    {{ rankwh.quotient('position', 63) }} as block,
    {{ rankwh.set_of('position % 63') }} as positions,
    min(ts) as ts,
    count(*) as row_count,
    count(position) as item_rows
from {{ ref('int_rankwh__impressions') }}
where {{ rankwh.is_built_row() }}
group by {{ keys }}, {{ rankwh.quotient('position', 63) }}
