-- One row per event that names no request and only one id, if that id has links: with the other id, where a link gives it.
{{ rankwh.materialize('table') }}
{%- set links = ref('int_rankwh__links') %}

with lacking as (
    {%- for id, other in [('user_id', 'device_id'), ('device_id', 'user_id')] %}
    select *, user_id is not null as names_user
    from {{ ref('int_rankwh__events') }}
    where request_id is null and not is_late_copy and {{ other }} is null and {{ id }} in (select {{ id }} from {{ links }})
    {{- '\n\n    union all\n' if not loop.last }}
    {%- endfor %}
)

{{ rankwh.with_both_ids('lacking', ['event_key', 'event_type', 'item_id', 'list_name', 'ts', 'names_user'], links) }}
