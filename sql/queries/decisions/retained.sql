{# Retention in the shape of cells.sql. A user counts in the arm, stage and segment of their first request in
   either arm, since only that one is left to chance. A visit under any model counts as a return. #}
with requests as (
    select
        dt,
        user_id,
        {{ rankwh.identifier(by) if by else "''" }} as segment,
        {{ rankwh.is_in_b(pair) }} as is_b,
        {{ rankwh.request_order() }} as request_order
    from ({{ rankwh.ordinary_requests(pair, pair.days) | indent(8) }})
    where user_id is not null and {{ rankwh.may_have_closed('dt', window) }}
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
    row_number() over () as user_number,
    {{ rankwh.stage_of('first_seen', pair) }} as entry,
    {{ rankwh.stage_of('first_day', pair) }} as stage,
    is_b,
    false as is_lone,
    1::double as share,
    exists (
        select 1 from recommendation_metrics as visits
        where visits.user_id = starts.user_id
            and visits.dt >= date '{{ window.first_days[0] }}' + {{ window.returns_from }}
            and {{ rankwh.is_return('visits.dt', 'starts.first_day', window) }}
    )::double as numerator_1
from starts
where {{ rankwh.has_closed('first_day', window) }}
