{# The rows of item_impressions.sql by the column `cut`, or all together. Each row has the number of such `places`. #}
select
    {%- if cut %}
    {{ cut }},
    {%- endif %}
    count(*) as impressions,
    avg(position) as mean_position,
    {{ rankwh.count_if('clicked') }} as clicks,
    clicks / count(*) as click_rate,
    {{ rankwh.count_if('purchased') }} as purchases,
    coalesce(sum(revenue), 0) as revenue,
    count(*) over () as places
from impressions
{%- if cut %}
where {{ cut }} is not null
group by {{ cut }}
order by {{ 'count(*) desc, ' if cut != 'position' }}{{ cut }}
{%- endif %}
limit {{ most }}
