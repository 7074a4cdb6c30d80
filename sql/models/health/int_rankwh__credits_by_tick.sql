-- The credits, counted by type, by how they are matched, by when they happened, and by when their item was shown.
-- `shown_tick` is null for an event that matches no impression.
{{ rankwh.materialize('table') }}

select
    dt,
    event_type,
    matched_by,
    {{ rankwh.tick('ts') }} as tick,
    {{ rankwh.tick('shown_at') }} as shown_tick,
    count(*) as credits
from {{ ref('int_rankwh__credits') }}
where matched_by is not null
group by dt, event_type, matched_by, {{ rankwh.tick('ts') }}, {{ rankwh.tick('shown_at') }}
