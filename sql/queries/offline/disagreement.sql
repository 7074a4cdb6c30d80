{# The first item with a higher score than the one at the position before it. #}
select query_id, item_id, position
from {{ relation }}
where not isnan({{ score }})
qualify {{ score }} > lag({{ score }}) over (partition by query_id order by position, {{ score }} desc)
order by query_id, position
limit 1
