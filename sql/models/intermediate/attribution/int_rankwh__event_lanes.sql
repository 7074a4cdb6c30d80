-- One row per event that names no request, and lane in which it looks for its impression. By its `kind`, a lane holds
-- what was shown to a user, on a device, or on a device with nobody signed in; `id` says whose it is.
{{ rankwh.materialize('view') }}
{%- set columns = 'item_id, list_name, event_key, event_type, ts' %}
{%- set unnamed = ref('int_rankwh__events') ~ ' where request_id is null and not is_late_copy' %}

with lanes as (
    select {{ rankwh.text("'user'") }} as kind, user_id as id, {{ columns }}
    from {{ unnamed }} and user_id is not null
    {%- if rankwh.matches_devices() %}

    union all

    select case when user_id is null then 'device' else 'signed_out' end, device_id, {{ columns }}
    from {{ unnamed }} and device_id is not null
    {%- endif %}
    {%- if rankwh.linking_logs() %}

    union all

    select case when names_user then 'signed_out' else 'user' end, case when names_user then device_id else user_id end, {{ columns }}
    from {{ ref('int_rankwh__linked_events') }}
    where user_id is not null and device_id is not null
    {%- endif %}
)

select {{ rankwh.lane('kind', 'id') }} as lane, lanes.*
from lanes
