{# The graded items of the queries with ties, three times: as they are, and with the better of the tied items first and last. #}
with tied as (
    select
        *,
        row_number() over (partition by query_id, first_tied order by grade desc nulls last, position) - 1 as better
    from items
    where query_id in (select query_id from items where last_tied > first_tied and grade is not null)
    {%- if may_repeat %}
        -- An item that ties only with its own repeat has no other order.
        and query_id in (select query_id from run group by query_id, score having min(item_id) <> max(item_id))
    {%- endif %}
)

select
    * replace (
        case tie_order when 'best' then first_tied + better when 'worst' then last_tied - better else position end as position
    )
from tied, (values ('by id'), ('best'), ('worst')) as orders (tie_order)
