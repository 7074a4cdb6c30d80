{# One row per request and touched item: when it was first shown, and its first position.
   `request_key` is null for a rejected request, and for one outside the days being built. #}
{{ config(materialized='table', meta={'row_key': 'listing_key'}) }}
{%- set keys = 'dt, request_id, item_id' ~ (', user_id' if rankwh.needs_users() else '') %}

with listings as (
    select
        {{ keys }},
        {%- for outcome in rankwh.row_outcomes() %}
        max({{ outcome }}) as {{ outcome }},
        {%- endfor %}
        min(position) as position,
        min(ts) as ts
    from {{ ref('int_rankwh__touched') }}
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
