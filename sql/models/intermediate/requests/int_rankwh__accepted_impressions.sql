-- One row per filled position of an accepted request.
{{ rankwh.materialize('view') }}
{%- set columns = (['item_id', 'position'] + rankwh.attributes_in('impressions') | list) | join(', ') %}

with set_aside as (
    select dt, request_id from {{ ref('int_rankwh__logged_requests') }} where is_suspect
    {%- if rankwh.needs_people() %}
    union all
    select dt, request_id from {{ ref('int_rankwh__logged_requests') }} as logged
    where {{ rankwh.is_nameless('logged') }} and dt in (select dt from {{ ref('int_rankwh__nameless_days') }})
    {%- endif %}
)

select request_id, dt, {{ "coalesce(surface, '(none)') as surface, " if rankwh.has_surfaces() }}coalesce(model, 'default') as model, {{ columns }}
from {{ ref('int_rankwh__impressions') }} as impressions
where {{ rankwh.is_built_row() }}
    and position is not null
    and not exists (
        select 1 from set_aside where set_aside.request_id = impressions.request_id and set_aside.dt = impressions.dt
    )

union all

select request_id, {{ rankwh.by_model() }}, {{ columns }}
from {{ ref('int_rankwh__requests') }} as requests
inner join {{ ref('int_rankwh__suspect_impressions') }} as cleaned on cleaned.request_key = requests.request_key
where requests.problem is null
