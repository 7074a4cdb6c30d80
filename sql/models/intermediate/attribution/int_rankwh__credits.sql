-- One row per distinct event, and per outcome in an impression's row, of the days being built.
-- An event counts on the day of the item that it matches, or else on its own day. It is unattributed if
-- `request_key` is null. An outcome is no row of the events, so its `copies` is 0.
-- `matched_by` is request_id, user_id, device_id or row; it is null for an event whose ids stand for nobody.
{{ rankwh.materialize('view') }}
{%- set item = 'item_key, request_key, dt, request_id, item_id, position' %}

select event_type, value, ts, copies, {{ item }}, shown_at, {{ rankwh.text("'request_id'") }} as matched_by,
    {{ rankwh.text('null') }} as user_id, {{ rankwh.text('null') }} as device_id
from {{ ref('int_rankwh__credits_by_request') }}
where {{ rankwh.is_built('dt') }}
{%- if rankwh.matches_by_person() %}

union all

select event_type, value, ts, copies, {{ item }}, shown_at,
    case when user_id is not null then 'user_id' when device_id is not null then 'device_id' end, user_id, device_id
from {{ ref('int_rankwh__credits_by_user') }}
where {{ rankwh.is_built('dt') }}
{%- endif %}
{%- for outcome in rankwh.row_outcomes() %}
{%- set column = rankwh.identifier(outcome.name) %}
{#- Logs fill in 0 for items that nobody opened. It is an amount only after a click or, for revenue, a purchase. #}
{%- set after = {'revenue': 'purchase', 'grade': none}.get(outcome.name, 'click' if outcome.kind in ['sum', 'max'] else none) %}

union all

select {{ rankwh.literal(outcome.name) }}, {{ 'null' if outcome.kind == 'any' else column }}, ts, 0, {{ item }}, ts, 'row', null, null
from {{ ref('int_rankwh__touched_items') }}
where request_key is not null
    and ({{ column }} <> 0{{ ' or (' ~ column ~ ' = 0 and ' ~ after ~ ' <> 0)' if after and rankwh.has_column('impressions', after) }})
    {%- if outcome.name == 'purchase' and rankwh.has_column('impressions', 'revenue') %}
    and coalesce(revenue, 0) >= 0
    {%- endif %}
{%- endfor %}
