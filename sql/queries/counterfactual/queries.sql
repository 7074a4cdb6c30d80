{# The queries that have enough lists to be judged. #}
select query, count(*) as requests, bool_or(has_revenue) as has_revenue
from searches
where query is not null and shown > 0 and {{ rankwh.is_model(models) }}
group by query
having count(*) >= {{ fewest }}
