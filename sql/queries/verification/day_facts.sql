{# Whether a day's items have no viewing time, and whether it has purchases but nothing of their value. #}
select
    dt,
    count(seconds) = 0 as lacks_seconds,
    count(case when purchased then 1 end) > 0
        and count(case when revenue <> 0 or (purchased and revenue is not null) then 1 end) = 0 as lacks_revenue
from request_items
where {{ rankwh.is_built('dt') }}
group by dt
