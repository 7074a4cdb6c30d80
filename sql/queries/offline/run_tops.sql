{# The items that a run puts within the `depth`, for the drawn queries. A repeat takes no place. #}
select query_id as query, item_id
from (
    select query_id::text as query_id, item_id::text as item_id, {{ 'max(score)' if by_score else '-min(position)' }} as score
    from {{ run }}
    where query_id::text in (select query from drawn)
    group by all
)
qualify {{ rankwh.position_by_score() }} <= {{ depth }}
