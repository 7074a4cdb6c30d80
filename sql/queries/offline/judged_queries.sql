{# One row per judged query. #}
select
    query_id,
    {{ rankwh.count_if('grade > 0') }} as relevant
from {{ judgments }}
group by query_id
