{# One row per filled position of a request that was suspect, and is accepted. #}

select requests.dt, requests.request_id, requests.model, slots.item_id, slots.position
from {{ ref('int_rankwh__suspect_slots') }} as slots
inner join {{ ref('int_rankwh__requests') }} as requests on requests.request_key = slots.request_key
where requests.is_suspect and requests.problem is null
