{# One query's judged items, in their best order. #}
select item_id::text as item_id, grade, {{ rankwh.ideal_position(then_by='item_id::text') }} as position
from {{ judged }}
where query_id::text = {{ rankwh.literal(query) }}
