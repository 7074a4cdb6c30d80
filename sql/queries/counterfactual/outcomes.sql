{# What the items of these models' lists earned, and where. #}
select
    list_key,
    item_id,
    position,
    coalesce(clicked, false)::integer as clicks,
    {{ rankwh.gain('behaviour_grade') }} as gain,
    coalesce(revenue, 0) as revenue
from request_items
inner join (select list_key, dt, request_id from lists where {{ rankwh.is_model(models) }}) using (dt, request_id)
where position is not null and (clicked or behaviour_grade > 0 or revenue <> 0)
