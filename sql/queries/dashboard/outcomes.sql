{# How many requests have a value for each outcome. #}
select count(*) as requests, count(clicks) as clicks, count(clicks) as click_rate, count(purchases) as purchases, count(revenue) as revenue
from recommendation_metrics
