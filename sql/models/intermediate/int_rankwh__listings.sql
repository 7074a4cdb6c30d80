{# One row per request and item that an event may credit, or that has an outcome in its own row:
   when it was first shown, and its first position. Most impressions are neither, and stop here.
   They are sifted by hashes, which take little memory; a collision only lets one more through.
   `request_key` is null for a rejected request, and for one outside the days being built. #}
{{ config(materialized='table') }}
{%- set outcomes = rankwh.row_outcomes() -%}
{%- set by_user = rankwh.needs_users() -%}
{%- set keys = 'dt, request_id, item_id' ~ (', user_id' if by_user else '') -%}
{%- set impressions = ref('int_rankwh__impressions') -%}
{%- set shown -%}
select shown.dt, shown.request_id, shown.item_id, shown.position, shown.ts
    {%- if by_user %}, coalesce(shown.user_id, known.user_id) as user_id{% endif %}
    {%- for outcome in outcomes %}, shown.{{ outcome }}{% endfor %}
    from {{ impressions }} as shown
    {%- if by_user %}
    left join {{ ref('int_rankwh__partly_anonymous') }} as known
        on known.request_id = shown.request_id and known.dt = shown.dt
    {%- endif %}
{%- endset %}

with touched as (
    {{ shown }}
    where {% if not outcomes %}false{% else %}exists (
        select 1 from {{ impressions }} as acted
        where acted.request_id = shown.request_id
            and acted.item_id = shown.item_id
            and ({% for outcome in outcomes %}acted.{{ outcome }} <> 0{{ ' or ' if not loop.last }}{% endfor %})
    ){% endif %}
    {%- if rankwh.has_events_by('request_id') %}

    union all

    {{ shown }}
    where {{ rankwh.hash_of(['shown.request_id', 'shown.item_id']) }} in (
        select distinct {{ rankwh.hash_of(['request_id', 'item_id']) }} from {{ ref('int_rankwh__events') }}
    )
    {%- endif %}
    {%- if rankwh.has_events_by('user_id') %}

    union all

    select * from (
        {{ shown | indent(4) }}
    ) as shown
    where {{ rankwh.hash_of(['user_id', 'item_id']) }} in (
        select distinct {{ rankwh.hash_of(['user_id', 'item_id']) }} from {{ ref('int_rankwh__events') }}
        where request_id is null
    )
    {%- endif %}
),

listings as (
    select
        {{ keys }},
        {%- for outcome in outcomes %}
        max({{ outcome }}) as {{ outcome }},
        {%- endfor %}
        min(position) as position,
        min(ts) as ts
    from touched
    group by {{ keys }}
)

select
    {{ rankwh.row_key('listing_key') }}
    case when requests.problem is null then requests.request_key end as request_key,
    listings.*,
    coalesce(requests.ts, listings.ts) as request_ts
from listings
left join {{ ref('int_rankwh__requests') }} as requests
    on requests.request_id = listings.request_id
    and requests.dt = listings.dt
