{# One row per judged query, with the counts of its judgments. #}
select
    query_id,
    count(*)::integer as pairs,
    {{ rankwh.count_if('grade > 0') }}::integer as relevant,
    {{ rankwh.count_if('grade <> floor(grade)') }}::integer as fractions
from {{ judgments }}
group by query_id
