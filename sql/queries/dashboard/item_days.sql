{# One row per day and model on which an item, or an attribute's value, was shown or wanted. #}
with shown as (
    select dt, model, {{ rankwh.whole_sum('impressions') }} as impressions
    {%- if attribute %}
    from daily_attribute_exposure
    where attribute = {{ rankwh.literal(attribute) }} and coalesce(value, '(none)') = {{ rankwh.literal(value) }}
    {%- else %}
    from daily_item_exposure
    where item_id = {{ rankwh.literal(value) }}
    {%- endif %}
    group by dt, model
),

touched as (
    select dt, request_id, position, clicked, purchased, revenue
    from request_items
    where {{ rankwh.is_of_item(attribute, value) }}
),

outcomes as (
    select
        dt,
        requests.model,
        {{ rankwh.count_if('touched.clicked') }} as clicks,
        {{ rankwh.count_if('touched.purchased') }} as purchases,
        sum(touched.revenue) as revenue
    from recommendation_metrics as requests
    inner join touched using (dt, request_id)
    group by dt, requests.model
)

select
    dt,
    model,
    coalesce(shown.impressions, 0) as impressions,
    coalesce(outcomes.clicks, 0) as clicks,
    coalesce(outcomes.clicks, 0) / shown.impressions as click_rate,
    coalesce(outcomes.purchases, 0) as purchases,
    coalesce(outcomes.revenue, 0) as revenue
from shown
full join outcomes using (dt, model)
{%- if model %}
where model = {{ rankwh.literal(model) }}
{%- endif %}
order by dt, model
