{# For each model, how often it showed an item to one more user in the same context, and how often at its usual position.
   A sample of each model's contexts is enough to tell. #}
with samples as (
    select model, cast(ceil(sum(impressions) / {{ sample }}) as ubigint) as one_in from daily_positions group by model
),

by_position as (
    select model, context, count(distinct person) as users
    from placements
    inner join samples using (model)
    where context % one_in = 0
    group by model, context, position
),

by_context as (
    select model, sum(users) - 1 as repeats, max(users) - 1 as in_place from by_position group by model, context
)

select model, sum(repeats) as repeats, sum(in_place) as in_place
from by_context
group by model
order by model
