{# The first position that a run gives to two items of one list. #}
select query_id, -score as position, min(item_id), max(item_id)
from (select * from ranked where is_tied)
inner join ids using (id_key)
group by query_id, score
having min(item_id) <> max(item_id)
order by query_id, position
limit 1
