{# One row per item of an accepted request that something happened to, with its grade. #}
{{ config(materialized='table') }}

with signals as (
    select
        request_key,
        position,
        {%- for name, type in [('clicked', 'click'), ('favorited', 'favorite'), ('carted', 'cart'), ('purchased', 'purchase')] %}
        bool_or(event_type = '{{ type }}') as {{ name }},
        {%- endfor %}
        greatest(
            max(case when event_type = 'dwell' then value end),
            {{ rankwh.exact_sum("case when event_type = 'watch' then value end") }}
        ) as seconds,
        {{ rankwh.exact_sum("case when event_type in ('purchase', 'revenue') then value end") }} as revenue,
        {%- if 'grade' in rankwh.row_outcomes() %}
        max(case when event_type = 'grade' then value end) as ready_grade,
        {%- endif %}
        max(ts) as last_event_at
    from {{ ref('int_rankwh__credits') }}
    where request_key is not null
    group by request_key, position
)

select
    request_key,
    position,
    clicked,
    favorited,
    carted,
    purchased,
    seconds,
    revenue,
    last_event_at,
    (clicked and {{ rankwh.is_glance() }}) is true as bounced,
    {{ rankwh.double('coalesce(ready_grade, 0)' if 'grade' in rankwh.row_outcomes() else rankwh.grade()) | indent(4) }} as grade
from signals
