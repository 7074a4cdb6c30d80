{# The lists of the judged `queries`, each with its user's half. #}
select dt, request_id, query_key, person, {{ rankwh.bucket_of(2) }} as half
from searches
inner join queries using (query)
where shown > 0 and {{ rankwh.is_model(models) }}
