{# recommendation_metrics as it stood at the cutoffs. The requests that had events still to come are graded
   again from the events that they had by then, and get new counts and new values of the `measures`.
   A column that is null was not measured, and stays so. #}
{%- set ranking = measures | rejectattr('logs_only') | list %}
{%- set columns = rankwh.request_counts() | map('first') | select('in', built) | list %}
with events as not materialized (
    {#- An outcome in an impression's row has no cutoff: it came with the request. #}
    select credited_events.*, (ts > until) is true as is_later
    from credited_events
    left join cutoffs on cutoffs.dt = credited_events.dt and cutoffs.kind = credited_events.event_type
),

unsettled as (
    select * from requests_by_then semi join (select * from events where is_later) using (dt, request_id)
),

credits as (
    select * from events semi join unsettled using (dt, request_id) where not is_later
),

described as (
    select
        behaviour.*
        {%- for name in rankwh.facts_in_formula().values() %},
        unsettled.{{ rankwh.identifier(name) }}
        {%- endfor %}
        {%- for name, type in attributes.items() %},
        cast(request_items.{{ rankwh.identifier(name) }} as {{ type }}) as {{ rankwh.identifier(name) }}
        {%- endfor %}
    from ({{ rankwh.behaviour('credits', ['dt', 'request_id', 'position']) | indent(8) }}) as behaviour
    inner join unsettled using (dt, request_id)
    {%- if attributes %}
    left join request_items using (dt, request_id, position)
    {%- endif %}
),

items as (
    {{ rankwh.with_grades('described') | indent(4) }}
),

graded_items as (
    select dt, request_id, position, behaviour_grade as grade, seconds as weight, last_event_at as ts from items
),

scored as (
    select unsettled.* replace (
        {%- for column in columns %}
        case when unsettled.{{ rankwh.identifier(column) }} is not null then coalesce(counts.{{ rankwh.identifier(column) }}, 0) end as {{ rankwh.identifier(column) }},
        {%- endfor %}
        {%- for measure in ranking %}
        {%- for column in [measure.column] + (['ndcg'] if measure.name == 'ndcg@' ~ rankwh.setting('k') else []) %}
        case when unsettled.{{ column }} is not null then coalesce(scores.{{ measure.column }}, 0) end as {{ column }},
        {%- endfor %}
        {%- endfor %}
    )
    from unsettled
    left join ({{ rankwh.count_behaviour('items', ['dt', 'request_id']) | indent(8) }}) as counts using (dt, request_id)
    {%- if ranking %}
    left join ({{ rankwh.score('graded_items', ['dt', 'request_id'], ranking) | indent(8) }}) as scores using (dt, request_id)
    {%- endif %}
)

select * from requests_by_then anti join unsettled using (dt, request_id)

union all by name

select * replace (
    {%- for measure in measures if measure.logs_only and measure.family not in ['revenue', 'team'] %}
    {{ rankwh.request_ratio(measure) }} as {{ measure.column }},
    {%- endfor %}
    dt as dt
)
from scored
