{# One row per logged event of the days being built; and of the days around, those that decide where
   events without a request id go. An event and its copies have one `fingerprint`. #}

select *, {{ rankwh.fingerprint() }} as fingerprint
from {{ ref('stg_rankwh__events') }}
where {{ rankwh.is_usable_event() }}
    {%- if rankwh.has_events_by('user_id') %}
    and {{ rankwh.is_nearby() }}
    and ({{ rankwh.is_logged() }} or {{ rankwh.may_steer() }})
    {%- else %}
    and {{ rankwh.is_logged() }}
    {%- endif %}
