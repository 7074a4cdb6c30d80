{# For each user and metric, the covered requests that could measure it. #}
select user_key, {{ 'count(*)' if has_clicks else 0 }} as clicks, count(*) as dcg, {{ rankwh.count_if('has_revenue') }} as revenue
from covered
group by user_key
