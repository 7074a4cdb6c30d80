{# One row per judged query. Only one that `is_crowded` can have an item that is judged twice. #}
select
    query_id,
    {{ rankwh.count_if('grade > 0') }} as relevant,
    {{ rankwh.count_if('grade <= 0') }} as irrelevant,
    {{ rankwh.is_crowded('hash(item_id)') }} as is_crowded
from {{ judgments }}
group by query_id
