{# The clicks on the `sampled` lists. #}
select list_key, item_id, position
from request_items
inner join (select * from sampled where {{ rankwh.is_among_days('dt', days) }}) using (dt, request_id)
where {{ rankwh.is_noticed(has_clicks) }}
