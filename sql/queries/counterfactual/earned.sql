{# What the items of the judged lists earned, and where. #}
select
    dt,
    list_key,
    query_key,
    half,
    person,
    item_id,
    position,
    coalesce({{ rankwh.is_noticed(has_clicks) }}, false)::integer as clicks,
    coalesce(revenue, 0) as revenue
from request_items
inner join (select * from lists where {{ rankwh.is_among_days('dt', days) }}) using (dt, request_id)
where {{ rankwh.is_noticed(has_clicks) }} or revenue <> 0
