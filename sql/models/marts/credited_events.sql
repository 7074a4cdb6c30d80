-- One row per event, or outcome in an impression's row, that counts toward a request.
{{ rankwh.materialize('daily') }}

select dt, request_id, item_id, position, event_type, value, ts, matched_by
from {{ ref('int_rankwh__credits') }}
where request_key is not null
