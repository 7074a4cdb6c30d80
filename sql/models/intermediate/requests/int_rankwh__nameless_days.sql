-- One row per day on which no event names a request, and some requests, but not all, name no user or device.
-- Nothing could credit those. The events of such visitors have no id either, so they are no fault of the log,
-- unless their share is far above that of the requests.
{{ rankwh.materialize('table') }}

with requests as (
    select dt, count(*) as total, {{ rankwh.count_if(rankwh.is_nameless('logged')) }} as nameless
    from {{ ref('int_rankwh__logged_requests') }} as logged
    group by dt
),

events as (
    select day, count(*) as total, {{ rankwh.count_if("problem = 'no_ids'") }} as nameless, count(request_id) as with_request_id
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.is_signal() }} and {{ rankwh.is_logged() }}
    group by day
)

select requests.dt, (events.nameless - 20) * requests.total <= 3 * requests.nameless * events.total as expects_nameless_events
from requests
inner join events on events.day = requests.dt
where events.with_request_id = 0 and requests.nameless > 0 and requests.nameless < requests.total
