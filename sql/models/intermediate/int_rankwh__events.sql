{# One row per distinct event on and near the days being built, and the number of its copies.
   Copies share an event_id, and the earliest stands for them; lacking one, they are equal in
   every field. #}
{{ config(materialized='table') }}
{%- set fields = 'request_id, user_id, item_id, event_type, value, ts, day' %}

with usable as (
    select *
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.is_usable('events') }} and {{ rankwh.is_signal('event_type') }}
),

{% if rankwh.has_column('events', 'event_id') -%}
copies as (
    select
        {{ fields }},
        count(*) over (partition by event_id) as copies,
        row_number() over (
            partition by event_id
            order by
                ts,
                {%- for field in ['request_id', 'user_id', 'item_id', 'event_type'] %}
                {{ rankwh.bytewise(field) }} nulls last,
                {%- endfor %}
                value nulls last
        ) as nth
    from usable
    where event_id in (select event_id from usable where {{ rankwh.is_nearby('day') }})
),

{% endif -%}
distinct_events as (
    select {{ fields }}, count(*) as copies
    from usable
    where event_id is null and {{ rankwh.is_nearby('day') }}
    group by {{ fields }}
    {%- if rankwh.has_column('events', 'event_id') %}

    union all

    select {{ fields }}, copies
    from copies
    where nth = 1 and {{ rankwh.is_nearby('day') }}
    {%- endif %}
)

select {{ rankwh.row_key() }} as event_key, {{ fields }}, copies
from distinct_events
