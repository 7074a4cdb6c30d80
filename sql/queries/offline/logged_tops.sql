{# The items that the drawn queries showed within the `depth`, and how often, as `nth` from the most often. #}
select query, item_id, row_number() over (partition by query order by count(*) desc, min(position), item_id) as nth
from shown_items
join (from requests semi join drawn using (query)) using (dt, request_id)
where position <= {{ depth }}
group by query, item_id
