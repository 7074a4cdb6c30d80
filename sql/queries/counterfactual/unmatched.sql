{# How many of each day's published requests the logs lack; and the same for those with an item in request_items,
   which may be few of them. A request that `forget` gave a new id can never match, so it is not counted. #}
select
    dt,
    count(*) as requests,
    count(*) - count(list_key) as missing,
    count(has_items) as with_items,
    count(has_items) filter (list_key is null) as missing_with_items
from requests
left join lists using (dt, request_id)
left join (select distinct dt, request_id, true as has_items from request_items where position is not null)
    using (dt, request_id)
where not starts_with(request_id, '{{ forgotten }}')
group by dt
order by dt
