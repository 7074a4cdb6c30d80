{# Sums by segment, user, stage and arm, of each metric's numerator and denominator on the `days`, beside the user's
   `earlier` sums. With steady shares, and each user in one arm, that is one row per user. A request of the
   test's history adds nothing, so a user who has not come back since has a row of zeros.

   `share` is the row's part of its user, by requests, and the denominator of the figures per user. A user who
   joins the arms in a later stage is not a whole user there, so their requests elsewhere count in the other stages. #}
{%- set is_in_range = "dt >= date '" ~ days[0] ~ "'" %}
{%- set assignment, keeps_first_arm = cohort.assignment, cohort.assignment.shared_users == 'first' %}
{%- set amounts = {} %}
{%- for metric in metrics %}
{%- set counts = ' * (' ~ is_in_range ~ ')::integer' if cohort.history and metric.table != 'all_purchases' else '' %}
{%- set parts = {'numerator_' ~ loop.index: metric.numerator, 'denominator_' ~ loop.index: metric.denominator} %}
{%- for name, sql in parts.items() if sql %}
{%- do amounts.update({name: rankwh.double(sql) ~ counts}) %}
{%- endfor %}
{%- endfor %}
{%- set served = rankwh.is_in_b(cohort) %}
{%- set segment = rankwh.identifier(by) if by else "''" %}
{%- set arm = 'case when ' ~ served ~ ' is not null then coalesce(rankwh_first_arm, ' ~ served ~ ') end' if keeps_first_arm else served %}
{%- set first_stage = rankwh.stage_of("date '" ~ days[0] ~ "'", assignment.changes) %}
with requests as not materialized (
    select *
    from recommendation_metrics
    where {{ rankwh.is_compared(cohort, cohort.history | list + days) }}
        and (user_id is not null{{ ' or ' ~ is_in_range if assignment.counts_lone_requests }})
),

compared as not materialized (
    {{ rankwh.with_what_metrics_read('requests', metrics, days, served ~ ' is not null') | indent(4) }}
    {%- if keeps_first_arm %}
    left join (
        select user_id, arg_min({{ served }}, {{ rankwh.request_order() }}) as rankwh_first_arm from requests group by user_id
    ) using (user_id)
    {%- endif %}
    where {{ segment }} is not null
),

cells as (
    {%- set keys = {'segment': segment, 'stage': rankwh.stage_of('dt', assignment.changes), 'is_b': arm} %}
    {{ rankwh.user_sums('compared', cohort.users, keys, amounts) | indent(4) }}
),

stages as (
    select segment, person, stage, coalesce(sum(requests) filter (where is_b is not null), sum(requests)) as requests
    from cells
    where person >= 0
    group by segment, person, stage
),

users as (
    select segment, person, min(stage) as entry, sum(requests) filter (where stage >= {{ first_stage }}) as requests
    from stages
    group by segment, person
)

{% set is_divided = assignment.changes or assignment.shared_users == 'served' -%}
select
    cells.*{{ ' exclude (is_b)' if not cohort.arms }},
    {%- if is_divided %}
    {{ rankwh.stratum_of('entry' if assignment.has_users else 'null', 'stage') if assignment.changes else 0 }} as stratum,
    coalesce(cells.requests / users.requests, 1) as share,
    {%- endif %}
    {{ 'earlier.* exclude (person, requests)' if cohort.before }}
from cells
{%- if is_divided %}
left join users using (segment, person)
{%- endif %}
{%- if cohort.before %}
left join earlier using (person)
{%- endif %}
where is_b is not null and stage >= {{ first_stage }}
