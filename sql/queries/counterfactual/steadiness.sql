{# For each model, how often it showed an item to one more user in the same context, and how often at its usual position. #}
with by_position as (
    select model, context, sum(users) as users from placements group by model, context, position
),

by_context as (
    select model, sum(users) - 1 as repeats, max(users) - 1 as in_place from by_position group by model, context
)

select model, sum(repeats) as repeats, sum(in_place) as in_place
from by_context
group by model
order by model
