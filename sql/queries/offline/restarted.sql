{# The first query of a TREC run with two scores at rank 1. Some runs give every row that rank, and have no rank 2. #}
select query_id
from {{ relation }}
where top_rank > 0
group by query_id
having max(top_rank) = 2 and min(score) filter (top_rank = 1) < max(score) filter (top_rank = 1)
order by query_id
limit 1
