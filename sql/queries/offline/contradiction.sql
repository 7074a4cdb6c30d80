{# The first item whose judgments disagree in a column. #}
select
    {{ rankwh.text('query_id') }} as query_id,
    {{ rankwh.text('item_id') }} as item_id,
    min({{ column }}) as low,
    case when count({{ column }}) = count(*) then max({{ column }}) end as high
from {{ judgments }}
group by query_id, item_id
having min({{ column }}) is distinct from high
order by query_id, item_id
limit 1
