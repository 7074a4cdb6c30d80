{# One row per item of each row's list. An empty or unreadable list leaves one row without an item.
   An empty cell is an empty list. The detail of a list of objects is the key that looks like their id.
   The different items of an event share its value, and an event without a list keeps its `own_item`. #}
{%- set length = 'array_size(rankwh_list)' if rankwh.is_spark() else 'len(rankwh_list)' -%}
{%- set first = rankwh.text('get(rankwh_list, 0)' if rankwh.is_spark() else 'rankwh_list[1]') -%}
{%- set is_blank = rankwh.is_missing('rankwh_text', 'text', 'id') -%}
{%- set without = 'except' if rankwh.is_spark() else 'exclude' %}
with listed as (
    select
        *,
        {{ rankwh.as_list(items, kind) }} as rankwh_list,
        {{ rankwh.text(items if kind == 'text' else 'null') }} as rankwh_text
    from ({{ source }}) as source
),

checked as (
    select
        * {{ without }} (rankwh_problem, rankwh_detail),
        case
            when rankwh_problem is not null then rankwh_problem
            when rankwh_list is null and not {{ is_blank }} then 'items_not_a_list'
            {%- if not may_hold_objects %}
            when left({{ first }}, 1) = '{' then 'items_are_objects'
            {%- endif %}
            when {{ length }} > {{ longest }} then 'list_too_long'
        end as rankwh_problem,
        case
            when {{ 'false and ' if may_hold_objects }}left({{ first }}, 1) = '{' then coalesce(
                {%- for key in ['(?:item_?)?id', '[a-z_]*(?:id|sku)'] %}
                nullif(regexp_extract({{ first }}, {{ rankwh.literal('(?i)[{,] *["\'](' ~ key ~ ')["\'] *:') }}, 1), ''){{ ',' if not loop.last }}
                {%- endfor %}
            )
            {%- if not is_private %}
            when rankwh_list is null and not {{ is_blank }} and instr(rankwh_text, '{') = 0 then left(rankwh_text, 200)
            {%- endif %}
        end as rankwh_detail,
        greatest({{ length | replace('rankwh_list', 'array_distinct(rankwh_list)') }}, 1) as rankwh_sharers,
        coalesce({{ length }} = 0 or ({{ length }} = 1 and coalesce({{ first }} = '', false)), nullif({{ is_blank }}, false)) as rankwh_is_empty
    from listed
),

exploded as (
    {%- set usable = 'case when rankwh_problem is null and not rankwh_is_empty then rankwh_list' %}
    {%- if rankwh.is_spark() %}
    select *, posexplode_outer({{ usable }} end) as (rankwh_index, rankwh_item)
    {%- else %}
    {%- set list = usable ~ ' else [null] end' %}
    select *, generate_subscripts({{ list }}, 1) - 1 as rankwh_index, unnest({{ list }}) as rankwh_item
    {%- endif %}
    from checked
)

select
    *,
    {%- if own_item %}
    coalesce({{ rankwh.text('rankwh_item') }}, {{ rankwh.as_text(rankwh.identifier(own_item[0]), own_item[1], 'name') }}) as rankwh_either,
    {%- endif %}
    case when not rankwh_is_empty then rankwh_index + {{ first_position }} end as rankwh_position
from exploded
