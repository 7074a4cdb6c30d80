-- One row per event that names no request, with the ids that it is matched by: its own, and one from a link.
{{ rankwh.materialize('table' if rankwh.linking_logs() else 'view') }}
{%- set columns = ['event_key', 'event_type', 'item_id', 'list_name', 'ts', 'day', 'names_user'] %}

with unnamed as (
    select *, user_id is not null as names_user
    from {{ ref('int_rankwh__events') }}
    where request_id is null and not is_late_copy
)

{% if rankwh.linking_logs() -%}
{{ rankwh.with_both_ids('unnamed', columns, ref('int_rankwh__links')) }}
{%- else -%}
select {{ columns | join(', ') }}, user_id, device_id from unnamed
{%- endif %}
