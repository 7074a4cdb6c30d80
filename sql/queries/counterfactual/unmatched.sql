{# How many of each day's requests the logs lack. One whose id named a forgotten user is meant to be lost. #}
select dt, requests, requests - coalesce(found, 0) as missing
from (
    select dt, count(*) as requests from requests where not starts_with(request_id, '{{ forgotten }}') group by dt
)
left join (select dt, count(*) as found from lists group by dt) using (dt)
order by dt
