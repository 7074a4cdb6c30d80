-- One row per distinct purchase or refund, credited or not. An event is on its own day, and an outcome in an
-- impression's row on its request's. An id that it lacks comes from the request that it names, or else from a link.
{{ rankwh.materialize('daily') }}
{%- set ids = ['user_id', 'device_id'] %}
{%- set shown_ids = ids | select('in', rankwh.input_columns('impressions')) | list %}
{%- set outcomes = ['purchase', 'revenue'] | select('in', rankwh.input_columns('impressions')) | list %}
{%- set events, items, requests = ref('int_rankwh__events'), ref('int_rankwh__touched_items'), ref('int_rankwh__requests') %}
{%- set looks_up = shown_ids and rankwh.has_events_by('request_id') %}

with bought as (
    select * from {{ events }} where event_type = 'purchase' and not is_late_copy and {{ rankwh.is_built('day') }}
),
{%- if looks_up %}

named_requests as (
    select
        request_id,
        {%- for id in ids %}
        min({{ id if id in shown_ids else rankwh.text('null') }}) as least_{{ id }},
        max({{ id if id in shown_ids else rankwh.text('null') }}) as greatest_{{ id }},
        {%- endfor %}
        min(ts) as ts
    from {{ ref('int_rankwh__impressions') }}
    where request_id in (select request_id from bought where {{ shown_ids | join(' is null or ') }} is null)
    group by dt, request_id
),

-- A request id may be used again by someone else, and then says nothing.
buyers as (
    select
        bought.event_key,
        {%- for id in ids %}
        case when min(least_{{ id }}) = max(greatest_{{ id }}) then min(least_{{ id }}) end as {{ id }}{{ ',' if loop.first }}
        {%- endfor %}
    from bought
    inner join named_requests as shown
        on shown.request_id = bought.request_id
        and bought.ts between shown.ts - {{ rankwh.hours(1) }} and shown.ts + {{ rankwh.attribution_window() }}
    group by bought.event_key
),
{%- endif %}

purchases as (
    {%- if looks_up %}
    select
        bought.day,
        bought.ts,
        coalesce(bought.user_id, buyers.user_id) as user_id,
        coalesce(bought.device_id, case when coalesce(bought.user_id = buyers.user_id, true) then buyers.device_id end) as device_id,
        bought.item_id,
        bought.value
    from bought
    left join buyers on buyers.event_key = bought.event_key
    {%- else %}
    select day, ts, user_id, device_id, item_id, value from bought
    {%- endif %}
    {%- if outcomes %}

    union all

    select
        items.dt,
        items.ts,
        requests.user_id,
        {{ 'requests.device_id' if 'device_id' in shown_ids else 'null' }},
        items.item_id,
        {{ 'items.revenue' if 'revenue' in outcomes else 'null' }}
    from {{ items }} as items
    inner join {{ requests }} as requests on requests.request_key = items.request_key
    where {% for name in outcomes %}items.{{ rankwh.identifier(name) }} <> 0{{ ' or ' if not loop.last }}{% endfor %}
    {%- endif %}
)
{%- if rankwh.linking_logs() %},

completed as (
    {{ rankwh.with_both_ids('purchases', ['day', 'ts', 'item_id', 'value'], ref('int_rankwh__links')) | indent(4) }}
)
{%- endif %}

select day as dt, ts, user_id, device_id, item_id, value
from {{ 'completed' if rankwh.linking_logs() else 'purchases' }}
