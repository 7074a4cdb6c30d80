{# One row per request and item that an event may credit, or that has an outcome in its own row:
   when it was first shown, and its first position. Most impressions are neither, and stop here.
   `request_key` is null for a rejected request, and for one outside the days being built. #}
{{ config(materialized='table') }}
{%- set outcomes = rankwh.row_outcomes() -%}
{%- set columns = (['dt', 'request_id', 'user_id', 'item_id', 'position', 'ts'] + outcomes) | join(', ') -%}
{%- set impressions = ref('int_rankwh__impressions') %}

with touched as (
    select {{ columns }} from {{ impressions }} as shown
    where {% if not outcomes %}false{% else %}exists (
        select 1 from {{ impressions }} as acted
        where acted.request_id = shown.request_id
            and acted.item_id = shown.item_id
            and ({% for outcome in outcomes %}acted.{{ outcome }} <> 0{{ ' or ' if not loop.last }}{% endfor %})
    ){% endif %}
    {%- for id in ['request_id', 'user_id'] if rankwh.has_events_by(id) %}

    union all

    select {{ columns }} from {{ impressions }} as shown
    where exists (
        select 1 from {{ ref('int_rankwh__events') }} as events
        where events.{{ id }} = shown.{{ id }}
            and events.item_id = shown.item_id
            {%- if id == 'user_id' %}
            and events.request_id is null
            {%- endif %}
    )
    {%- endfor %}
),

listings as (
    select
        dt,
        request_id,
        user_id,
        item_id,
        {%- for outcome in outcomes %}
        max({{ outcome }}) as {{ outcome }},
        {%- endfor %}
        min(position) as position,
        min(ts) as ts
    from touched
    group by dt, request_id, user_id, item_id
),

{# Where some rows of a request lack the user, the item's first row may not be among those above. -#}
first_positions as (
    select request_key, item_id, min(position) as position
    from {{ ref('int_rankwh__suspect_slots') }}
    group by request_key, item_id
)

select
    {{ rankwh.row_key() }} as listing_key,
    case when requests.problem is null then requests.request_key end as request_key,
    listings.dt,
    listings.request_id,
    listings.user_id,
    listings.item_id,
    {%- for outcome in outcomes %}
    listings.{{ outcome }},
    {%- endfor %}
    coalesce(first_positions.position, listings.position) as position,
    listings.ts,
    coalesce(requests.ts, listings.ts) as request_ts
from listings
left join {{ ref('int_rankwh__requests') }} as requests
    on requests.request_id = listings.request_id
    and requests.dt = listings.dt
left join first_positions
    on first_positions.request_key = requests.request_key
    and first_positions.item_id = listings.item_id
