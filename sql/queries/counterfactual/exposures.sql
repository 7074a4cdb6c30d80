{# For each query and item: its impressions, how many times it can be expected to have been looked at, and its gains.
   `mean` is the query's gain for each look. #}
with shown as (
    select query, item_id, count(*) as impressions, sum(propensity) as looks, sum(propensity * propensity) as look_squares
    from impressions
    inner join propensities using (position)
    where query is not null and {{ rankwh.is_model(models) }}
    group by query, item_id
),

earned as (
    select query, item_id, sum(gain) as gain, sum(gain * gain) as gain_squares
    from outcomes
    inner join lists using (list_key)
    group by query, item_id
)

select
    shown.*,
    coalesce(gain, 0) as gain,
    coalesce(gain_squares, 0) as gain_squares,
    coalesce(sum(earned.gain) over (partition by query), 0) / sum(looks) over (partition by query) as mean
from shown
left join earned using (query, item_id)
