{# How the events of some requests were matched to each position, in words. An outcome in the row needed no match. #}
with events as (
    select dt, request_id, position, matched_by, event_type, min(ts) as ts
    from credited_events
    where request_id in ({{ rankwh.literals(request_ids) }}) and matched_by <> 'row'
    group by all
),

ways as (
    select
        dt,
        request_id,
        position,
        string_agg(event_type, ', ' order by ts, event_type) || ' by ' || replace(matched_by, '_', ' ') as way,
        min(ts) as ts
    from events
    group by dt, request_id, position, matched_by
)

select dt, request_id, position, string_agg(way, '; ' order by ts, way) as matched
from ways
group by dt, request_id, position
