{# One row per segment, user, stage and arm, with each metric's numerator and denominator.
   With steady shares, and each user in one arm, that is one row per user. A request with no user is a user of its own.
   `user_number` ties a user's rows together, and is 0 for a row that is known to be its user's only one.

   `share` is the row's part of its user, by requests, and the denominator of the figures per user. A user who
   joins the arms in a later stage is not a whole user there, so their requests elsewhere count in the other stages. #}
with requests as not materialized (
    select
        {{ rankwh.identifier(by) if by else "''" }} as segment,
        user_id,
        case when user_id is null then dt || request_id end as lone_request,
        {%- for metric in metrics %}
        {{ rankwh.double(metric.numerator) }} as numerator_{{ loop.index }},
        {%- if metric.denominator %}
        {{ rankwh.double(metric.denominator) }} as denominator_{{ loop.index }},
        {%- endif %}
        {%- endfor %}
        {{ rankwh.stage_of('dt', pair) }} as stage,
        {{ rankwh.is_in_b(pair) }} as is_b
    from ({{ rankwh.ordinary_requests(pair, days) | indent(8) }})
    {%- if metrics | selectattr('reads_items') | list %}
    left join (
        select dt, request_id, {{ rankwh.dcg(rankwh.setting('k')) }} as rankwh_dcg
        from request_items
        group by dt, request_id
    ) using (dt, request_id)
    {%- endif %}
),

cells as (
    select
        segment,
        user_id,
        user_id is null as is_lone,
        stage,
        is_b,
        {%- for metric in metrics %}
        sum(numerator_{{ loop.index }}) as numerator_{{ loop.index }},
        {%- if metric.denominator %}
        sum(denominator_{{ loop.index }}) as denominator_{{ loop.index }},
        {%- endif %}
        {%- endfor %}
        count(*) as requests
    from requests
    group by segment, user_id, lone_request, stage, is_b
)

{%- if pair.split.changes or pair.counts.shared_users %},

stages as (
    select segment, user_id, stage, coalesce(sum(requests) filter (where is_b is not null), sum(requests)) as requests
    from cells
    where user_id is not null
    group by segment, user_id, stage
),

users as (
    select segment, user_id, row_number() over () as user_number, min(stage) as entry, sum(requests) as requests
    from stages
    group by segment, user_id
)

select
    cells.* exclude (user_id, requests),
    coalesce(users.user_number, 0) as user_number,
    coalesce(users.entry, {{ -1 if pair.split.changes else 0 }}) as entry,
    coalesce(cells.requests / users.requests, 1) as share
from cells
left join users on users.segment is not distinct from cells.segment and users.user_id = cells.user_id
{%- else %}

select * exclude (user_id, requests), 0 as user_number, 0 as entry, 1::double as share
from cells
{%- endif %}
where is_b is not null
