{# The fixed rankers' items at their usual positions, in the contexts that were ever clicked.
   When a ranker departs from the usual position it may know something about the user, so those rows are left out. #}
with noticed as materialized (
    select {{ rankwh.context_of(dimensions) }} as context, list_key, position
    from (select dt, request_id, item_id, position from request_items where {{ rankwh.is_noticed(has_clicks) }})
    inner join lists using (dt, request_id)
),

counts as materialized (
    select placements.context, model, position, bucket, count(*) as impressions, count(noticed.context) as clicks
    from placements
    left join noticed using (list_key, position)
    where {{ rankwh.is_model(models) }} and {{ shared }} and placements.context in (select context from noticed)
    group by placements.context, model, position, bucket
),

usual as (
    select model, context, position
    from counts
    group by model, context, position
    qualify row_number() over (partition by model, context order by sum(impressions) desc, position) = 1
)

select context, place as position, bucket, sum(impressions) as impressions, sum(clicks) as clicks
from (select *, {{ rankwh.step_of('position') }} as place from counts semi join usual using (model, context, position))
group by context, place, bucket
