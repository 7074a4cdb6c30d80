{# A run's items near the top that have no judgment, each at its first position. #}
select query_id, item_id, min(position)
from listed
anti join (select query_id::text as query_id, item_id::text as item_id from judged) using (query_id, item_id)
where position <= {{ depth }}
group by query_id, item_id
