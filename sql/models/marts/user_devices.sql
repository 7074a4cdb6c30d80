-- One row per day, user and device that a row of the logs names together.
{{ rankwh.materialize('daily') }}

select distinct day as dt, user_id, device_id
from {{ ref('int_rankwh__links') }}
where {{ rankwh.is_built('day') }}
