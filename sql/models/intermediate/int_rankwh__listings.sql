{# One row per request and item that an event may credit, or that has an outcome in its own row:
   when it was first shown, and its first position. Most impressions are neither, and stop here.
   They are sifted by hashes, which take little memory; a collision only lets one more through.
   `request_key` is null for a rejected request, and for one outside the days being built. #}
{{ config(materialized='table', meta={'row_key': 'listing_key'}) }}
{%- set outcomes = rankwh.row_outcomes() -%}
{%- set by_user = rankwh.needs_users() -%}
{%- set keys = 'dt, request_id, item_id' ~ (', user_id' if by_user else '') -%}
{%- set impressions = ref('int_rankwh__impressions') -%}
{%- set fields = 'dt, request_id, item_id, position, ts' ~ (', user_id' if by_user else '') ~ ([''] + outcomes) | join(', ') -%}
{%- set low, high = 'code & 31', rankwh.shift('code', '>>', 5) -%}
{%- set shown -%}
(
        select
            shown.dt, shown.request_id, shown.item_id, shown.position, shown.ts,
            {%- if by_user %} coalesce(shown.user_id, known.user_id) as user_id,{% endif %}
            {%- for outcome in outcomes %} shown.{{ outcome }},{% endfor %}
            {{ rankwh.item_code('shown.item_id') }} as code
        from {{ impressions }} as shown
        {%- if by_user %}
        left join {{ ref('int_rankwh__partly_anonymous') }} as known
            on known.request_id = shown.request_id and known.dt = shown.dt
        {%- endif %}
    ) as shown
{%- endset %}

with {% if rankwh.has_events_by('request_id') -%}
{# A request's rows are logged together, so they all look up one row of this. -#}
named as (
    select request, {{ rankwh.set_of(low) }} as lows, {{ rankwh.set_of(high) }} as highs
    from (
        {%- for events in ['own', 'merged'] %}
        select {{ rankwh.hash_of(['request_id']) }} as request, {{ rankwh.item_code('item_id') }} as code
        from {{ ref('int_rankwh__' ~ events ~ '_events') }}{{ '\n        union all' if not loop.last }}
        {%- endfor %}
    ) as events
    group by request
),

{% endif -%}
touched as (
    select {{ fields }}
    from {{ shown }}
    where {% if not outcomes %}false{% else %}exists (
        select 1 from {{ impressions }} as acted
        where acted.request_id = shown.request_id
            and acted.item_id = shown.item_id
            and ({% for outcome in outcomes %}acted.{{ outcome }} <> 0{{ ' or ' if not loop.last }}{% endfor %})
    ){% endif %}
    {%- if rankwh.has_events_by('request_id') %}

    union all

    select {{ fields }}
    from {{ shown }}
    left join named on named.request = {{ rankwh.hash_of(['request_id']) }}
    where coalesce({{ rankwh.member(low, 'lows') }} & {{ rankwh.member(high, 'highs') }}, 0) = 1
    {%- endif %}
    {%- if rankwh.has_events_by('user_id') %}

    union all

    select {{ fields }}
    from {{ shown }}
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
