{# The first position that holds two items. A row that is merely there twice is no fault.
   Long lists are cut into blocks of positions, so that few of them have to be grouped by position. #}
with suspects as (
    select query_id
    from run
    where query_id in (select query_id from lists where is_crowded)
    group by query_id, cast(position as integer) >> 5
    having {{ rankwh.is_crowded() }}
)

select query_id, cast(position as integer) as position, min(item_id) as one, max(item_id) as another
from run
where query_id in (select query_id from suspects)
group by query_id, position
having one <> another
order by query_id, position
limit 1
