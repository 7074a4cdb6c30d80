{# The first query of a TREC run with two scores at rank 1. Some runs give every row that rank, which says nothing. #}
select query_id
from {{ relation }}
where is_first
group by query_id
having min(score) < max(score) and (select not bool_and(is_first) from {{ relation }})
order by query_id
limit 1
