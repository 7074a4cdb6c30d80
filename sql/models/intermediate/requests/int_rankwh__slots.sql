{# One row per filled position of an accepted request. #}

select dt, request_id, coalesce(model, 'default') as model, item_id, position
from {{ ref('int_rankwh__impressions') }} as impressions
where {{ rankwh.is_built_row() }}
    and position is not null
    and not exists (
        select 1
        from {{ ref('int_rankwh__logged_requests') }} as suspects
        where suspects.is_suspect
            and suspects.request_id = impressions.request_id
            and suspects.dt = impressions.dt
    )

union all

select requests.dt, requests.request_id, requests.model, slots.item_id, slots.position
from {{ ref('int_rankwh__suspect_slots') }} as slots
inner join {{ ref('int_rankwh__requests') }} as requests on requests.request_key = slots.request_key
where requests.is_suspect and requests.problem is null
