{# One row per filled position of an accepted request. #}

select dt, request_id, coalesce(model, 'default') as model, item_id, position
from {{ ref('int_rankwh__impressions') }} as impressions
where {{ rankwh.is_built_row() }}
    and position is not null
    and not {{ rankwh.is_suspect('impressions', ref('int_rankwh__logged_requests')) | indent(4) }}

union all

select dt, request_id, model, item_id, position
from {{ ref('int_rankwh__cleaned_slots') }}
