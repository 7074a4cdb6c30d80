{# For each segment and judged metric, the error that comes from having judged these queries and not others.
   The arms are compared within each query, so who happened to ask it adds nothing: the users' error covers that. #}
with scores as (
    {%- for metric in metrics %}
    select
        {{ rankwh.literal(metric.name) }} as metric,
        {{ rankwh.identifier(by) if by else "''" }} as segment,
        {{ rankwh.identifier(query) }} as query,
        {{ rankwh.is_in_b(cohort) }} as is_b,
        {{ rankwh.double(metric.numerator) }} as score
    from ({{ rankwh.with_what_metrics_read('recommendation_metrics', [metric], days) | indent(4) }})
    where {{ rankwh.is_compared(cohort, days) }}
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

queries as (
    select metric, segment, count(score) as requests, avg(score) as score, avg(score) filter (where is_b) - avg(score) filter (where not is_b) as gain
    from scores
    where is_b is not null and query is not null
    group by metric, segment, query
    having gain is not null
),

weighed as (
    select
        *,
        requests / sum(requests) over own as weight,
        gain - sum(gain * requests) over own / sum(requests) over own as residual
    from queries
    window own as (partition by metric, segment)
)

select
    segment,
    metric,
    sum(weight * score) as score,
    {#- As with users, a large query hides a part of its own residual. A single one hides all of it. #}
    if(count(*) > 1, sum((weight * residual) ** 2 / (1 - weight)), 'inf') as variance,
    if(count(*) > 1, greatest(1, 1 / sum(weight * weight) - 1), 0) as freedom
from weighed
group by segment, metric
