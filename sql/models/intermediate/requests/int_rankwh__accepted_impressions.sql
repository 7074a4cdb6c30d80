-- One row per filled position of an accepted request.
{{ rankwh.materialize('view') }}
{%- set columns = (['item_id', 'position'] + rankwh.attributes_in('impressions') | list) | join(', ') %}

select request_id, dt, {{ "coalesce(surface, '(none)') as surface, " if rankwh.has_surfaces() }}coalesce(model, 'default') as model, {{ columns }}
from {{ ref('int_rankwh__impressions') }} as impressions
where {{ rankwh.is_built_row() }}
    and position is not null
    and not exists (
        select 1 from {{ ref('int_rankwh__logged_requests') }} as requests
        where requests.is_suspect and requests.request_id = impressions.request_id and requests.dt = impressions.dt
    )
    {%- if rankwh.needs_people() %}
    and not exists (
        select 1 from {{ ref('int_rankwh__nameless_days') }} as days
        where days.dt = impressions.dt and {{ rankwh.is_nameless('impressions') }}
    )
    {%- endif %}

union all

select request_id, {{ rankwh.by_model() }}, {{ columns }}
from {{ ref('int_rankwh__requests') }} as requests
inner join {{ ref('int_rankwh__suspect_impressions') }} as cleaned on cleaned.request_key = requests.request_key
where requests.problem is null
