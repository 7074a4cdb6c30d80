{# How the events of a request were matched to each position, in words. An outcome in the row needed no match. #}
with events as (
    select position, matched_by, event_type, min(ts) as ts
    from credited_events
    where request_id = {{ rankwh.literal(request_id) }} and matched_by <> 'row' and position is not null
    group by all
),

ways as (
    select
        position,
        string_agg(event_type, ', ' order by ts, event_type) || ' by ' || replace(matched_by, '_', ' ') as way,
        min(ts) as ts
    from events
    group by position, matched_by
)

select position, string_agg(way, '; ' order by ts, way) as matched
from ways
group by position
order by position
