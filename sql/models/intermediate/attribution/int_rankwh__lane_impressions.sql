-- One row per touched item and lane in which an event may find it: `since` it was shown, or since the link that puts
-- it there. This and the next step are tables, as Spark and Trino would plan them anew for each of their many uses.
{{ rankwh.materialize('table') }}
{%- set lanes, items = ref('int_rankwh__event_lanes'), ref('int_rankwh__touched_items') %}
{%- set has_devices = rankwh.matches_devices() %}
{%- if rankwh.matches_by_person() %}

with shown as (
    {{ rankwh.numbered_impressions(items) | indent(4) }}
)
{%- if has_devices and rankwh.linking_logs() %},

sign_ins as (
    {{ rankwh.nearest_links('shown', 'device_id', ref('int_rankwh__links')) | indent(4) }}
),

signed_out as (
    select shown.*, last_id, last_linked_on, next_id, next_linked_at - {{ rankwh.hours(1) }} as linked_at
    from shown
    inner join sign_ins on sign_ins.device_id = shown.device_id and sign_ins.ts = shown.ts
    where shown.user_id is null
)
{%- endif %}

{% set impression = 'item_id, ' ~ ('list_name' if rankwh.matches_lists() else rankwh.text('null') ~ ' as list_name') ~ ', nth, ts as shown_at' -%}
select {{ rankwh.lane("'user'", 'user_id') }} as lane, {{ impression }}, ts as since from shown where user_id is not null
{%- if has_devices %}
{%- for kind, condition in [("'device'", 'true'), ("'signed_out'", 'user_id is null')] %}
union all
select {{ rankwh.lane(kind, 'device_id') }}, {{ impression }}, ts from shown
where {{ condition }} and {{ rankwh.lane(kind, 'device_id') }} in (select lane from {{ lanes }} where kind = {{ kind }})
{%- endfor %}
{%- if rankwh.linking_logs() %}
union all
select {{ rankwh.lane("'user'", 'last_id') }}, {{ impression }}, ts from signed_out where last_linked_on >= dt
union all
select {{ rankwh.lane("'user'", 'next_id') }}, {{ impression }}, greatest(ts, linked_at) from signed_out where next_id is not null
{%- endif %}
{%- endif %}
{%- else %}

-- These events name nobody, and dbt builds every model.
select * from {{ items }} where false
{%- endif %}
