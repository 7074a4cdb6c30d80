{# What the `items` of these models' lists earned, and where. In logs without clicks, a grade stands for one. #}
select
    list_key,
    item_id,
    position,
    coalesce({{ rankwh.is_noticed(has_clicks) }}, false)::integer as clicks,
    {{ rankwh.gain('behaviour_grade') }} as gain,
    coalesce(revenue, 0) as revenue
from {{ items }}
inner join (select list_key, dt, request_id from lists where {{ rankwh.is_model(models) }}) using (dt, request_id)
where clicked or behaviour_grade > 0 or revenue <> 0
