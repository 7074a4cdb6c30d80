{# The published requests with an item that the logs no longer have at its position. #}
select distinct dt, request_id
from (select dt, request_id, item_id, position, true as is_found from shown_items)
right join (select dt, request_id, item_id, position from request_items where position is not null)
    using (dt, request_id, item_id, position)
where is_found is null
