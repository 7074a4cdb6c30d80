{# How often each half was shown each `tracked` item of a query at each position, and how often it clicked it there.
   The query's other items are pooled by position, which stands in for their key. #}
{%- set is_in_batch = rankwh.is_among_days('dt', days) %}
with items as (
    select query_key, half, hash(item_id) as item_key, position, 1 as impressions, 0 as clicks
    from shown_items
    inner join (select * from lists semi join tracked using (query_key, half) where {{ is_in_batch }}) using (dt, request_id)

    union all

    select query_key, half, hash(item_id), position, 0, clicks
    from earned
    semi join tracked using (query_key, half)
    where {{ is_in_batch }}
)

select
    query_key,
    half,
    coalesce(tracked.item_key, position::ubigint) as item_key,
    position,
    sum(impressions)::integer as impressions,
    sum(clicks)::integer as clicks
from items
left join tracked using (query_key, half, item_key)
group by all
