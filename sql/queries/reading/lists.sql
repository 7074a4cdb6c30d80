{# One row per item of each row's list. An empty or unreadable list leaves one row without an item. #}
with listed as (
    select *, {{ rankwh.as_list(items, kind) }} as rankwh_list, {{ rankwh.text(items) if kind == 'text' else 'null' }} as rankwh_text
    from ({{ source }}) as source
),

checked as (
    select
        * replace (
            case
                when rankwh_problem is not null then rankwh_problem
                when rankwh_list is null and rankwh_text is null then 'no items'
                when rankwh_list is null then 'items is not a list'
                when starts_with(rankwh_list[1], '{') then 'items holds objects'
                when len(rankwh_list) > {{ longest }} then 'list too long'
            end as rankwh_problem,
            coalesce(rankwh_detail, case when rankwh_list is null then left(rankwh_text, 200) end) as rankwh_detail
        )
    from listed
),

filled as (
    select
        * replace (case when rankwh_problem is null and len(rankwh_list) > 0 then rankwh_list else [null] end as rankwh_list),
        len(rankwh_list) = 0 as rankwh_is_empty
    from checked
)

select
    *,
    unnest(rankwh_list) as rankwh_item,
    case when not rankwh_is_empty then generate_subscripts(rankwh_list, 1) + {{ first_position - 1 }} end as rankwh_position
from filled
