{# One row per distinct event, and per outcome in an impression's row, of the days being built.
   An event counts on the day of the listing that it matches, or else on its own day.
   It is unattributed if `request_key` is null. Outcomes are not rows of their own: `copies` is 0. #}

select
    {{ rankwh.text('null') }} as event_type,
    {{ rankwh.double('null') }} as value,
    ts,
    cast(0 as bigint) as copies,
    listing_key,
    request_key,
    dt,
    request_id,
    item_id,
    position
from {{ ref('int_rankwh__listings') }}
where false
{%- for id in ['request', 'user'] if rankwh.has_events_by(id ~ '_id') %}

union all

select event_type, value, ts, copies, listing_key, request_key, dt, request_id, item_id, position
from {{ ref('int_rankwh__credits_by_' ~ id) }}
where {{ rankwh.is_built('dt') }}
{%- endfor %}
{%- for outcome in rankwh.row_outcomes() %}
{%- set is_flag = outcome in ['click', 'favorite', 'cart', 'purchase'] %}

union all

select '{{ outcome }}', {{ 'null' if is_flag else outcome }}, ts, 0, listing_key, request_key, dt, request_id, item_id, position
from {{ ref('int_rankwh__listings') }}
where request_key is not null
    {#- Logs fill in 0 seconds for items that nobody opened; it is a viewing time only after a click. #}
    and ({{ outcome }} <> 0{{ ' or (' ~ outcome ~ ' = 0 and click <> 0)' if outcome in ['dwell', 'watch'] and 'click' in rankwh.row_outcomes() }})
{%- endfor %}
