{# The rows of a run's lists that meet a `condition`, with the grade that each earns: a repeated item earns none. #}
select
    {{ rankwh.literal(run) }} as run,
    listed.*,
    position > min(position) over (partition by listed.query_id, listed.item_id) as is_repeat,
    case when not is_repeat then judged.grade end as grade
from listed
left join (select query_id::text as query_id, item_id::text as item_id, grade from {{ judged }}) as judged using (query_id, item_id)
where {{ condition }}
