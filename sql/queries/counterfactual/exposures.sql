{# For each query and item: its impressions, how many times it can be expected to have been looked at, and its gains. #}
with searches as materialized (
    select dt, request_id, list_key, query_key from lists inner join queries using (query) where {{ rankwh.is_model(models) }}
),

items as (
    select query_key, item_id, propensity, 0 as gain
    from shown_items
    inner join searches using (dt, request_id)
    inner join propensities using (position)

    union all

    select query_key, item_id, null, gain from outcomes inner join searches using (list_key)
)

select
    query_key,
    item_id,
    count(propensity) as impressions,
    sum(propensity) as looks,
    sum(propensity * propensity) as look_squares,
    sum(gain) as gain,
    sum(gain * gain) as gain_squares
from items
group by query_key, item_id
having impressions > 0
