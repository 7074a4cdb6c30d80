{# How often each half was shown each item of a query, and where; and, in rows of their own, how often it clicked it.
   A hash stands for the item, as it takes less memory. Only an item that was clicked can need its id. #}
select
    query_key,
    half,
    hash(item_id) as item_key,
    count(*) as impressions,
    sum(position)::bigint as positions,
    sum(propensity) as looks,
    0::bigint as clicks,
    null::text as item_id
from shown_items
inner join lists using (dt, request_id)
inner join propensities using (position)
group by query_key, half, item_key

union all

select query_key, half, hash(item_id), 0, 0, 0, sum(clicks)::bigint, item_id
from outcomes
inner join lists using (list_key)
group by query_key, half, item_id
