{# One row per item of each row's list. An empty or unreadable list leaves one row without an item. #}
{%- set length = 'array_size(rankwh_list)' if rankwh.is_spark() else 'len(rankwh_list)' -%}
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
            when rankwh_list is null and rankwh_text is null then 'no_items'
            when rankwh_list is null then 'items_not_a_list'
            when left({{ rankwh.text('get(rankwh_list, 0)' if rankwh.is_spark() else 'rankwh_list[1]') }}, 1) = '{' then 'items_are_objects'
            when {{ length }} > {{ longest }} then 'list_too_long'
        end as rankwh_problem,
        coalesce(rankwh_detail, case when rankwh_list is null then left(rankwh_text, 200) end) as rankwh_detail,
        {{ length }} = 0 as rankwh_is_empty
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

select *, case when not rankwh_is_empty then rankwh_index + {{ first_position }} end as rankwh_position
from exploded
