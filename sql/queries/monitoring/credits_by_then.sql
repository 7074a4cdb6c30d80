{# The events that the unsettled requests had by then, in the shape of int_rankwh__credits.
   An outcome in an impression's row has no cutoff: it came with the request. #}
select requests.request_key, events.*
from credited_events as events
inner join int_rankwh__requests as requests on requests.dt = events.dt and requests.request_id = events.request_id
left join cutoffs on cutoffs.dt = events.dt and cutoffs.kind = events.event_type
where cutoffs.until is null or events.ts <= cutoffs.until
