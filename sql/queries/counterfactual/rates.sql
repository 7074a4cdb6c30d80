{# Each item's clicks for each look in one half of the users, filed under the other half, on which they are to be tried.
   An item is buried if its rate is clearly above that of an item which usually stands higher. The square root of a
   count of clicks has a standard error of a half. Queries with no buried item keep their order, and have no rows. #}
with items as (
    select
        query_key,
        half,
        item_key,
        sum(impressions)::bigint as impressions,
        weighted_avg(position, impressions) as usual,
        sum(impressions * propensity) as looks,
        sum(clicks)::bigint as clicks
    from tallies
    inner join propensities using (position)
    group by query_key, half, item_key
),

compared as (
    select
        *,
        sum(clicks) over whole / sum(looks) over whole as mean,
        item_id is not null and (sqrt(clicks) - {{ errors / 2 }}) ^ 2 / looks
            > min((sqrt(clicks + 1) + {{ errors / 2 }}) ^ 2 / looks) over higher as is_buried
    from items
    left join tracked using (query_key, half, item_key)
    window
        whole as (partition by query_key, half order by usual, item_key rows between unbounded preceding and unbounded following),
        higher as (partition by query_key, half order by usual, item_key rows unbounded preceding)
)

select
    query_key,
    1 - half as half,
    item_key,
    item_id,
    impressions,
    usual,
    mean,
    {{ rankwh.smoothed('clicks', prior ~ ' / mean') }} as rate,
    is_buried
from compared
semi join (select query_key, half from compared where is_buried) using (query_key, half)
