{# The first query that two models answer: their lists would be scored as one. #}
select query_id, min(model) as one, max(model) as another
from {{ relation }}
group by query_id
having one <> another
order by query_id
limit 1
