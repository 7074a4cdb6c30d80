{# The queries that moved most. Of two that moved as far, the loss comes first. #}
select *
from differences
where difference <> 0
order by round(abs(difference), 12) desc, sign(difference), query_id
limit {{ most }}
