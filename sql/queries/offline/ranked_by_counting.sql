{# What `ranked_items` gives for the relevant items alone, from the rows that outrank each. Where a query has few
   relevant items, this takes as little as a quarter of the time of the sort. #}
with found as materialized (
    select query_id, item_id, max(score) as score, row_number() over () as nth
    from run
    join judged using (query_id, item_id)
    where grade > 0
    group by query_id, item_id
),

counted as (
    select
        nth,
        1 + count(case when run.score > found.score then 1 end) as first_tied,
        count(case when run.score > found.score then null when run.item_id <> found.item_id then 1 end) as tied,
        count(case when run.score > found.score then null when run.item_id::text > found.item_id::text then 1 end) as tied_before
    from found
    join run on found.query_id = run.query_id and run.score >= found.score
    group by nth
)

select query_id, item_id, first_tied, first_tied + tied as last_tied, first_tied + tied_before as position
from found
join counted using (nth)
