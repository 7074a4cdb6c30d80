{# The impressions and clicks of each day, as each table has them. #}
{%- for table, impressions, clicks in [
    ('recommendation_metrics', 'shown', 'clicks'),
    ('daily_positions', 'impressions', 'clicks'),
    ('daily_item_exposure', 'impressions', 'cast(null as bigint)')
] %}
select '{{ table }}' as source, dt, {{ rankwh.whole_sum(impressions) }} as impressions, cast(sum({{ clicks }}) as bigint) as clicks
from {{ table }}
where {{ rankwh.is_built('dt') }}
group by dt
{{ 'union all' if not loop.last }}
{%- endfor %}
