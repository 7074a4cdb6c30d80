{# The positions of the relevant items alone, in the order of `position_by_score`: one more than the
   rows that outrank each. Where a query has few relevant items, this is faster than sorting. #}
with found as (
    select query_id, item_id, max(score) as score
    from run
    join judged using (query_id, item_id)
    where grade > 0
    group by query_id, item_id
)

select
    found.query_id,
    found.item_id,
    1 + count_if(run.score > found.score) as first_tied,
    first_tied + count(case when run.score > found.score then null when run.item_id <> found.item_id then 1 end) as last_tied,
    first_tied + count(case
        when run.score > found.score then null
        when {{ rankwh.text('run.item_id') }} > {{ rankwh.text('found.item_id') }} then 1
    end) as position
from found
join run on found.query_id = run.query_id and run.score >= found.score
group by found.query_id, found.item_id
