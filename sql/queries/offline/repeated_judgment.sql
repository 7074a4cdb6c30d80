{# Any item that is judged more than once. #}
select query_id, item_id
from {{ judgments }}
group by query_id, item_id
having count(*) > 1
limit 1
