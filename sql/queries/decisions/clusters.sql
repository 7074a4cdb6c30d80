{# One row per segment and user, with each measure's numerator and denominator under models a and b.
   A request with no user is a cluster of its own. #}
with fractions as (
    select
        {{ rankwh.identifier(by) if by else 'null::text' }} as segment,
        user_id,
        case when user_id is null then dt || request_id end as lone_request,
        {%- for measure in measures %}
        {%- set fraction = rankwh.fraction(measure) %}
        {{ rankwh.double(fraction.numerator) }} as numerator_{{ loop.index }},
        {{ rankwh.double(fraction.denominator) }} as denominator_{{ loop.index }},
        {%- endfor %}
        {{ rankwh.request_order() }} as request_order,
        model = {{ rankwh.literal(b) }} as is_b
    from recommendation_metrics
    where model in ({{ rankwh.literal(a) }}, {{ rankwh.literal(b) }}) and {{ rankwh.is_built('dt') }}
)

select
    segment,
    {%- for measure in measures %}
    {{ rankwh.sum_if('not is_b', 'numerator_' ~ loop.index) }} as a_numerator_{{ loop.index }},
    {{ rankwh.sum_if('not is_b', 'denominator_' ~ loop.index) }} as a_denominator_{{ loop.index }},
    {{ rankwh.sum_if('is_b', 'numerator_' ~ loop.index) }} as b_numerator_{{ loop.index }},
    {{ rankwh.sum_if('is_b', 'denominator_' ~ loop.index) }} as b_denominator_{{ loop.index }},
    {%- endfor %}
    user_id is not null as is_user,
    arg_min(is_b, request_order) as is_first_in_b,
    {{ rankwh.count_if('not is_b') }} as a_requests,
    {{ rankwh.count_if('is_b') }} as b_requests
from fractions
group by segment, user_id, lone_request
