{# The unjudged items whose labels would move DCG most: `priority` is the sum, over the runs, of their discounts. #}
select
    query_id,
    item_id,
    count(*) as runs,
    min(position) as best_position,
    round(sum({{ rankwh.discount() }}), 9) as priority
from shown
where not is_repeat
group by query_id, item_id
order by priority desc, query_id, item_id
limit {{ most }}
