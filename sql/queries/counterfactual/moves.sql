{# Each item that earned something, with its new position: null if the candidate drops it, or puts it past the list's end.
   A pinned item stays where it is. #}
select
    covered.person,
    covered.bucket,
    outcomes.position,
    cast(case when covered.has_gaps then slots.position when placed.nth <= covered.shown then placed.nth end as integer) as new_position,
    outcomes.clicks,
    outcomes.gain,
    outcomes.revenue
from outcomes
inner join covered on covered.list_key = outcomes.list_key
left join placed on placed.list_key = outcomes.list_key and placed.position = outcomes.position
left join slots on slots.list_key = outcomes.list_key and slots.nth = placed.nth

union all

select person, bucket, position, position, clicks, gain, revenue
from pinned_outcomes
inner join covered using (list_key)
