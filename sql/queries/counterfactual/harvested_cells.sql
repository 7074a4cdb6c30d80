{# The fixed rankers' items at their usual positions. A ranker's odd departures may be for a reason, so they stay out. #}
with usual as (
    select model, context, position
    from placements
    where {{ rankwh.is_model(models) }}
    group by model, context, position
    qualify row_number() over (partition by model, context order by sum(users) desc, position) = 1
)

select context, place as position, bucket, sum(impressions) as impressions, sum(clicks) as clicks
from (select *, {{ rankwh.step_of('position') }} as place from placements semi join usual using (model, context, position))
group by context, place, bucket
