{# The pairs of clicks within one list, and as many as there would be if clicks were independent. Those are counted
   between different lists of one model, segment, length and query. Queries that came only once are taken together. #}
with lists as (
    select list_key, hash(model, segment, shown, case when count(*) over (partition by model, segment, shown, query) > 1 then query end) as context
    from sampled
    where is_judged
),

clicks as materialized (
    select context, list_key, position from noticed inner join lists using (list_key)
),

by_context as (
    select lists, across_positions, within_lists
    from (select context, count(*) as lists from lists group by context)
    inner join (
        select context, (sum(clicks) ^ 2 - sum(clicks ^ 2)) / 2 as across_positions
        from (select context, count(*) as clicks from clicks group by context, position)
        group by context
    ) using (context)
    inner join (
        select context, sum(clicks * (clicks - 1) / 2) as within_lists
        from (select context, count(*) as clicks from clicks group by context, list_key)
        group by context
    ) using (context)
)

select coalesce(sum(within_lists), 0) as found, coalesce(sum((across_positions - within_lists) / (lists - 1)), 0) as expected
from by_context
where lists > 1
