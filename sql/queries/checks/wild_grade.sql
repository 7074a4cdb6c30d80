select request_id, item_id, behaviour_grade
from request_items
where not abs(behaviour_grade) <= 500
order by request_id, item_id
limit 1
