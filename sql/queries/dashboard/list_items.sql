{# The items of some requests that have a signal or a grade, each with its place in the best order. #}
select *, {{ rankwh.ideal_position('dt, request_id', then_by='position nulls last, item_id') }} as ideal_position
from request_items
where request_id in ({{ rankwh.literals(request_ids) }})
order by request_id, position nulls last
