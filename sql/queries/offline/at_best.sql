{# The `judged` items of the queries that have holes, and those holes with the `top` grade. #}
with kept as (
    select * replace (query_id::text as query_id, item_id::text as item_id)
    from {{ judged }}
    where query_id::text in (select query_id from holes)
)

select * from kept
union all by name
select query_id, item_id, {{ top }}::double as grade
from holes
where query_id in (select query_id from kept)
