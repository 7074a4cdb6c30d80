{# Retention in the shape of clusters.sql. A user's window opens on their first day with the model,
   in the segment of their first request, and a visit under any model counts as a return. #}
with starts as (
    select
        {{ 'arg_min(' ~ rankwh.identifier(by) ~ ', ' ~ rankwh.request_order() ~ ')' if by else 'null::text' }} as segment,
        user_id,
        model = {{ rankwh.literal(b) }} as is_b,
        min(dt) as first_day
    from recommendation_metrics
    where model in ({{ rankwh.literal(a) }}, {{ rankwh.literal(b) }})
        and {{ rankwh.is_built('dt') }}
        and user_id is not null
    group by user_id, model
),

followed as (
    select
        *,
        exists (
            select 1 from recommendation_metrics as visits
            where visits.user_id = starts.user_id and {{ rankwh.is_return('visits.dt', 'starts.first_day', window) }}
        ) as is_retained
    from starts
    where {{ rankwh.has_closed('first_day', window) }}
)

select
    segment,
    {{ rankwh.count_if('not is_b and is_retained') }} as a_numerator_1,
    {{ rankwh.count_if('not is_b') }} as a_denominator_1,
    {{ rankwh.count_if('is_b and is_retained') }} as b_numerator_1,
    {{ rankwh.count_if('is_b') }} as b_denominator_1
from followed
group by segment, user_id
