{# Sums by segment, user, stage and arm, of each metric's numerator and denominator.
   With steady shares, and each user in one arm, that is one row per user.
   `share` is the row's part of its user, by requests, and the denominator of the figures per user. A user who
   joins the arms in a later stage is not a whole user there, so their requests elsewhere count in the other stages. #}
{%- set amounts = {} %}
{%- for metric in metrics %}
{%- do amounts.update({'numerator_' ~ loop.index: metric.numerator}) %}
{%- do amounts.update({'denominator_' ~ loop.index: metric.denominator} if metric.denominator else {}) %}
{%- endfor %}
{%- set keys = {'segment': rankwh.identifier(by) if by else "''", 'stage': rankwh.stage_of('dt', pair), 'is_b': rankwh.is_in_b(pair)} %}
with compared as not materialized (
    select *
    from recommendation_metrics
    {%- if metrics | selectattr('reads_items') | list %}
    left join (
        select dt, request_id, {{ rankwh.dcg(rankwh.setting('k')) }} as rankwh_dcg
        from request_items
        group by dt, request_id
    ) using (dt, request_id)
    {%- endif %}
    where {{ rankwh.is_compared(pair, days) }}
),

cells as (
    {{ rankwh.user_sums('compared', pair.users, keys, amounts) | indent(4) }}
)
{%- if pair.split.changes or pair.counts.shared_users %},

stages as (
    select segment, person, stage, coalesce(sum(requests) filter (where is_b is not null), sum(requests)) as requests
    from cells
    where person >= 0
    group by segment, person, stage
),

users as (
    select segment, person, min(stage) as entry, sum(requests) as requests from stages group by segment, person
)

select cells.*, {{ rankwh.stratum_of('entry', 'stage') if pair.split.changes else 0 }} as stratum, coalesce(cells.requests / users.requests, 1) as share
from cells
left join users using (segment, person)
{%- else %}

select * from cells
{%- endif %}
where is_b is not null
