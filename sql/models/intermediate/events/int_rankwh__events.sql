{# One row per distinct event on and near the days being built, and the number of its copies.
   Attribution by request reads it once, so it is stored only for attribution by user. #}
{%- set by_user = rankwh.needs_users() %}
{{ config(materialized='table' if by_user else 'view', meta={'row_key': 'event_key'}) }}
{%- set fields = ('user_id, ' if by_user else '') ~ 'request_id, item_id, event_type, value, ts, day' %}

select
    {{ rankwh.row_key('event_key') if by_user }}
    {{ fields }},
    copies
from (
    select {{ fields }}, copies
    from {{ ref('int_rankwh__merged_events') }}
    where not is_late_copy

    union all

    select {{ fields }}, 1
    from {{ ref('int_rankwh__own_events') }} as own
    where not exists (select 1 from {{ ref('int_rankwh__resent') }} as resent where resent.hash = own.fingerprint)
) as distinct_events
