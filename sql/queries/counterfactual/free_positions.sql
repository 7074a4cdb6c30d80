{# What daily_positions would hold without the pinned slots. #}
with items as (
    select dt, request_id, position, 1 as impressions, 0 as clicks from shown_items

    union all

    select dt, request_id, position, 0, 1 from request_items where {{ rankwh.is_noticed(has_clicks) }}
)

select model, position, sum(impressions) as impressions, sum(clicks) as {{ 'clicks' if has_clicks else 'relevant' }}
from items
inner join (select dt, request_id, model from recommendation_metrics) using (dt, request_id)
group by model, position
