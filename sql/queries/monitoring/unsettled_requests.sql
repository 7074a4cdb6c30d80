{# Those of them that had events still to come, in the shape of int_rankwh__requests. #}
with later_events as (
    select events.dt, events.request_id
    from credited_events as events
    inner join cutoffs on cutoffs.dt = events.dt and cutoffs.kind = events.event_type
    where events.ts > cutoffs.until
)

select
    {{ rankwh.row_key('request_key') }}
    dt,
    request_id,
    user_id,
    model,
    {%- for name in rankwh.setting('dimensions') %}
    {{ rankwh.identifier(name) }} as dimension_{{ loop.index }},
    {%- endfor %}
    ts,
    shown,
    cast(null as text) as problem
from requests_by_then
semi join later_events using (dt, request_id)
