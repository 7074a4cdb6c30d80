{# The rows that a `table` would have if the logs had held only the chosen requests. `sources` are the surface's tables. #}
{%- set requests = '(select * from (' ~ sources.recommendation_metrics ~ ') where ' ~ selection.condition ~ ')' %}
{%- set surface = rankwh.literal(selection.surface) ~ ' as surface, ' if selection.surface is not none else '' %}
{%- if table == 'recommendation_metrics' %}
select * from {{ requests }}

{%- elif table in sources %}
select * from ({{ sources[table] }}) semi join {{ requests }} using (dt, request_id)

{%- elif table == 'daily_positions' %}
select
    dt,
    {{ surface }}model,
    position,
    count(*) as impressions,
    {#- What a day could not measure is null in its requests. #}
    case when count(clicks) > 0 then {{ rankwh.count_if('clicked') }} end as clicks,
    case when count(relevant) > 0 then {{ rankwh.count_if('behaviour_grade > 0') }} end as relevant
from (select dt, request_id, position from ({{ sources.shown_items }}))
inner join (select dt, request_id, model, clicks, relevant from {{ requests }}) using (dt, request_id)
left join (select dt, request_id, position, clicked, behaviour_grade from ({{ sources.request_items }}))
    using (dt, request_id, position)
group by dt, model, position

{%- else %}
select dt, {{ surface }}model, dimension, segment, metric, value, numerator, denominator, requests
from ({{ rankwh.series(requests, selection.measures, selection.dimensions if table == 'daily_segment_metrics' else []) }})
where dimension is {{ 'not ' if table == 'daily_segment_metrics' }}null
{%- endif %}
