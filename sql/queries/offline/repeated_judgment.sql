{# Any item that is judged more than once. #}
select query_id, item_id
from {{ judgments }}
where query_id in (select query_id from judged_queries where is_crowded)
group by query_id, item_id
having count(*) > 1
limit 1
