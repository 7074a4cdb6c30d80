{# One row per fingerprint of an own event that may have a copy. A copy with an id may be of any day. #}
{{ config(materialized='table') }}
{%- set own, events = ref('int_rankwh__own_events'), ref('stg_rankwh__events') %}

{% if rankwh.has_column('events', 'event_id') -%}
with alike as (
    select {{ rankwh.fingerprint() }} as fingerprint
    from {{ events }}
    where {{ rankwh.is_usable_event() }} and {{ rankwh.fingerprint() }} in (select fingerprint from {{ own }})
)

{% endif -%}
{{ rankwh.repeated('fingerprint', 'alike' if rankwh.has_column('events', 'event_id') else own) }}
