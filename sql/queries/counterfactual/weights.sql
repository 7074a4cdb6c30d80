{# The largest weight that a click gets, and how many clicks of equal weight would give as precise a sum. #}
with weighted as (
    select clicks, coalesce(there.propensity, 0) / here.propensity as weight
    from move_totals
    inner join propensities as here on here.position = move_totals.position
    left join propensities as there on there.position = move_totals.new_position
)

select
    coalesce(max(weight), 0) as largest_weight,
    {{ rankwh.ratio('sum(clicks * weight) ^ 2', 'sum(clicks * weight ^ 2)') }} as effective_clicks,
    {{ rankwh.whole_sum('clicks') }} as clicks
from weighted
where clicks > 0
