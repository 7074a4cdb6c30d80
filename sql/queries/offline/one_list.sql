{# One query's list, with the grade that each position earns: a repeated item earns none. #}
select
    listed.position,
    listed.item_id,
    case when listed.position = min(listed.position) over (partition by listed.item_id) then judged.grade end as grade
from listed
left join judged on judged.query_id::text = listed.query_id and judged.item_id::text = listed.item_id
where listed.query_id = {{ rankwh.literal(query) }}
