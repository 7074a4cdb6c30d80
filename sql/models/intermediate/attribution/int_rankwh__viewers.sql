-- One row per request, time, user and device that an impression names, on and near the days being built.
{{ rankwh.materialize('table') }}

select distinct dt, request_id, user_id, device_id, ts, day
from {{ ref('int_rankwh__impressions') }}
where {{ 'true' if rankwh.matches_devices() else 'false' }}
