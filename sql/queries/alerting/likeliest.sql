{# The segments that account for a change in a total, the likeliest first. The days in view from `since` on are
   compared with those before. A segment must hold half of the change, and clearly more than its part of the traffic.
   Without a `model`, the change is in the number of requests. #}
with days as (
    select
        dimension,
        segment,
        dt,
        dt >= date '{{ since }}' as is_now,
        {{ 'numerator' if model else 'requests' }} as amount,
        {{ 'denominator' if model else 'requests' }} as size
    from daily_segment_metrics
    where metric = {{ rankwh.literal(metric) }}
        and dimension in (null{% for name in dimensions %}, {{ rankwh.literal(name) }}{% endfor %})
        {%- if model %}
        and model = {{ rankwh.literal(model) }}
        {%- endif %}
),

sums as (
    select
        dimension,
        segment,
        grouping(segment) = 1 as is_whole,
        {%- for suffix, period in [('now', 'is_now'), ('before', 'not is_now')] %}
        count(distinct dt) filter (where {{ period }}) as days_{{ suffix }},
        coalesce(sum(amount) filter (where {{ period }}), 0) as amount_{{ suffix }},
        coalesce(sum(size) filter (where {{ period }}), 0) as size_{{ suffix }},
        {%- endfor %}
    from days
    group by grouping sets ((dimension, segment), (dimension))
),

changes as (
    select
        part.dimension,
        part.segment,
        part.days_before = whole.days_before as was_there,
        {%- if model %}
        {{ sign }} * (part.amount_now - part.size_now * part.amount_before / nullif(part.size_before, 0)) as change,
        {{ sign }} * (whole.amount_now - whole.size_now * whole.amount_before / nullif(whole.size_before, 0)) as whole_change,
        greatest(part.size_before / nullif(whole.size_before, 0), part.size_now / nullif(whole.size_now, 0)) as weight
        {%- else %}
        {{ sign }} * (part.amount_now / nullif(whole.days_now, 0) - part.amount_before / nullif(whole.days_before, 0)) as change,
        {#- Requests that only moved to another segment must not swell the share of the one that they left. #}
        sum(greatest(change, 0)) over (partition by part.dimension) as whole_change,
        part.size_before / nullif(whole.size_before, 0) as weight
        {%- endif %}
    from sums as part
    inner join sums as whole on whole.dimension = part.dimension and whole.is_whole
    where not part.is_whole
)

select dimension, segment, least(change / whole_change, 1) as share
from changes
where was_there and change > 0 and whole_change > 0
    and share >= 0.5 and weight < 0.9 and share >= weight + least(0.2, (1 - weight) / 2)
order by share - weight desc, dimension, segment
limit 10
