{# Retention in the shape of cells.sql. A user counts in the arm, stage and segment of their first request in
   either arm, since only that one is left to chance. A visit under any model counts as a return. #}
{%- set changes = cohort.assignment.changes %}
with requests as (
    select
        dt,
        user_id,
        {{ rankwh.identifier(by) if by else "''" }} as segment,
        {{ rankwh.is_in_b(cohort) }} as is_b,
        {{ rankwh.request_order() }} as request_order
    from recommendation_metrics
    where {{ rankwh.is_compared(cohort, cohort.all_days) }}
        and user_id is not null and {{ rankwh.may_have_closed('dt', window) }}
),

starts as (
    select
        user_id,
        min(dt) as first_seen,
        min(dt) filter (where is_b is not null) as first_day,
        arg_min(segment, request_order) filter (where is_b is not null) as segment,
        arg_min(is_b, request_order) as is_b
    from requests
    group by user_id
)

select
    segment,
    row_number() over () as person,
    {{ rankwh.stratum_of(rankwh.stage_of('first_seen', changes), rankwh.stage_of('first_day', changes)) }} as stratum,
    {{ 'is_b,' if cohort.arms }}
    exists (
        select 1 from visits
        where visits.user_id = starts.user_id
            and visits.dt >= date '{{ window.first_days[0] }}' + {{ window.returns_from }}
            and {{ rankwh.is_return('visits.dt', 'starts.first_day', window) }}
    )::double as numerator_1
from starts
where {{ rankwh.has_closed('first_day', window) }}
