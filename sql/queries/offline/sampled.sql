{# Of the model's pairs in a run's top `depth`, in the queries that people labelled in part: how many people labelled, and
   how many they did not. `deviations` is how far the count down to any position strays from that of a random draw.
   A count with a variance under 5 is too far from normal to be held to it. #}
with shares as (
    select query_id, count(people.item_id) / count(*) as share
    from beside_people
    left join people using (query_id, item_id)
    group by query_id
),

tops as (
    select
        sum(count_if(not is_filled)) over so_far as labelled,
        sum(count_if(is_filled)) over so_far as unlabelled,
        sum(sum(share)) over so_far as expected,
        sum(sum(share * (1 - share))) over so_far as variance
    from (select * replace (query_id::text as query_id, item_id::text as item_id) from {{ lists }})
    semi join beside_people using (query_id, item_id)
    join shares using (query_id)
    where position <= {{ depth }} and share > 0 and share < 1
    group by position
    window so_far as (order by position)
)

select
    coalesce(max(labelled), 0) as labelled,
    max(unlabelled) as unlabelled,
    max(abs(labelled - expected) / sqrt(greatest(variance, 5))) as deviations
from tops
