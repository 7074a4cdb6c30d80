{# The segment that accounts best for a change in one model's total, on `day` against the other days in view.
   `share` is its part of the change and `weight` its part of the traffic. There is no row unless a segment holds
   half of the change and clearly more than its weight. #}
with days as (
    select
        dimension,
        segment,
        dt = date '{{ day }}' as is_now,
        dt,
        {{ 'requests' if counts else 'numerator' }} as amount,
        {{ 'requests' if counts else 'denominator' }} as size
    from daily_segment_metrics
    where model = {{ rankwh.literal(model) }}
        and metric = {{ rankwh.literal(metric) }}
        and dimension in (null{% for name in dimensions %}, {{ rankwh.literal(name) }}{% endfor %})
),

earlier_days as (
    select dimension, count(distinct dt) as day_count from days where not is_now group by dimension
),

sums as (
    select
        dimension,
        segment,
        coalesce(sum(amount) filter (where is_now), 0) as amount_now,
        coalesce(sum(size) filter (where is_now), 0) as size_now,
        coalesce(sum(amount) filter (where not is_now), 0) / day_count as amount_before,
        coalesce(sum(size) filter (where not is_now), 0) / day_count as size_before
    from days
    inner join earlier_days using (dimension)
    group by dimension, segment, day_count
),

changes as (
    select
        dimension,
        segment,
        size_before,
        {%- if counts %}
        amount_now - amount_before as change
        {%- else %}
        amount_now - size_now * amount_before / nullif(size_before, 0) as change
        {%- endif %}
    from sums
),

totals as (
    select dimension, sum(change) as whole_change, sum(size_before) as whole_size from changes group by dimension
)

select
    dimension,
    segment,
    change / nullif(whole_change, 0) as share,
    size_before / nullif(whole_size, 0) as weight
from changes
inner join totals using (dimension)
where whole_change * {{ sign }} > 0 and share >= 0.5 and weight < 1 and share >= weight + least(0.2, (1 - weight) / 2)
order by share - weight desc, dimension, segment
limit 1
