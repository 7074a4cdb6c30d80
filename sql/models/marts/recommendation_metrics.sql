{# One row per accepted request. A request with no relevant item scores 0.
   Against judgments, a request whose query has none is not scored: all but `judged` are null. #}
{{ config(materialized='incremental') }}
{%- set measures = rankwh.daily_measures() -%}
{%- set ranking = measures | rejectattr('logs_only') | list %}

with scores as (
    {{ rankwh.score(ref('int_rankwh__graded_items'), ['request_key'], ranking) | indent(4) }}
),

outcomes as (
    select
        request_key,
        {{ rankwh.count_if('clicked') }} as clicks,
        {{ rankwh.count_if('clicked and seconds is not null') }} as timed_clicks,
        {{ rankwh.count_if('bounced') }} as bounces,
        {{ rankwh.count_if('purchased') }} as purchases,
        {{ rankwh.count_if('grade > 0') }} as relevant,
        {{ rankwh.exact_sum('revenue') }} as revenue
    from {{ ref('int_rankwh__behaviour') }}
    group by request_key
),

counted as (
    select
        requests.*,
        {%- for count in ['clicks', 'timed_clicks', 'bounces', 'purchases', 'relevant', 'revenue'] %}
        coalesce(outcomes.{{ count }}, 0) as {{ count }},
        {%- endfor %}
        {%- if rankwh.has_input('judgments') %}
        judged_queries.query is not null as is_scored
        {%- else %}
        true as is_scored
        {%- endif %}
    from {{ ref('int_rankwh__requests') }} as requests
    left join outcomes on outcomes.request_key = requests.request_key
    {%- if rankwh.has_input('judgments') %}
    left join (select distinct query from {{ ref('stg_rankwh__judgments') }}) as judged_queries
        on judged_queries.query = requests.query
    {%- endif %}
    where requests.problem is null
)

select
    dt,
    request_id,
    user_id,
    model,
    {%- for dimension in rankwh.setting('dimensions') %}
    dimension_{{ loop.index }} as {{ rankwh.identifier(dimension) }},
    {%- endfor %}
    ts,
    shown,
    clicks,
    timed_clicks,
    bounces,
    purchases,
    relevant,
    revenue,
    case when is_scored then coalesce(scores.ndcg_at_{{ rankwh.setting('k') }}, 0) end as ndcg
    {%- for measure in measures if measure.column != 'revenue' %},
    {%- set column = rankwh.identifier(measure.column) %}
    {%- if measure.logs_only %}
    {{ rankwh.double(measure.sql.numerator) }} / nullif({{ measure.sql.denominator }}, 0) as {{ column }}
    {%- elif measure.family == 'judged' %}
    coalesce(scores.{{ column }}, 0) as {{ column }}
    {%- else %}
    case when is_scored then coalesce(scores.{{ column }}, 0) end as {{ column }}
    {%- endif %}
    {%- endfor %}
from counted
left join scores on scores.request_key = counted.request_key
