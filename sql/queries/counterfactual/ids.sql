{# The run's ids, as request ids and as the build would read them if they are queries. Of several spellings of one
   query, the one that needs no cleaning counts. #}
select
    query_id,
    query_id as request_id,
    case when row_number() over (partition by plain order by query_id <> plain, query_id) = 1 then plain end as query
from (select query_id, {{ rankwh.plain_text('query_id') }} as plain from (select distinct query_id from run))
