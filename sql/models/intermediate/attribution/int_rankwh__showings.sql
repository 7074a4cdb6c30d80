{# One row per usable impression, as attribution sees it: an anonymous row takes its request's user. #}

select
    shown.dt,
    shown.request_id,
    {%- if rankwh.needs_users() %}
    coalesce(shown.user_id, known.user_id) as user_id,
    {%- endif %}
    shown.item_id,
    {{ rankwh.item_code('shown.item_id') }} as code,
    shown.position,
    {%- for outcome in rankwh.row_outcomes() %}
    shown.{{ outcome }},
    {%- endfor %}
    shown.ts,
    shown.day
from {{ ref('int_rankwh__impressions') }} as shown
{%- if rankwh.needs_users() %}
left join {{ ref('int_rankwh__partly_anonymous') }} as known
    on known.request_id = shown.request_id
    and known.dt = shown.dt
{%- endif %}
