{# One row per distinct event on and near the days being built, and the number of its copies.
   Copies share an event_id, and the earliest stands for them; lacking one, they are equal in
   every field. #}
{{ config(materialized='table') }}
{%- set fields = 'request_id, user_id, item_id, event_type, value, ts, day' -%}
{%- set events = ref('stg_rankwh__events') -%}
{%- set is_signal = rankwh.is_sound('events') ~ ' and ' ~ rankwh.is_signal('event_type') -%}
{%- set may_steer = "request_id is null or event_type = 'click'" if rankwh.has_events_by('user_id') else 'false' %}

{# Of the days around, only the events that can credit our requests, or decide where others go. -#}
with needed as (
    select *
    from {{ events }}
    where {{ is_signal }}
        and {{ rankwh.is_nearby('day') }}
        and ({{ rankwh.is_built('day') }} or {{ may_steer }})

    union all

    select *
    from (
        select * from {{ events }} where day < {{ rankwh.first_day() }}
        union all
        select * from {{ events }} where day > {{ rankwh.last_day() }}
    ) as around
    where {{ is_signal }}
        and {{ rankwh.is_nearby('day') }}
        and not ({{ may_steer }})
        and request_id in (select request_id from {{ ref('int_rankwh__logged_requests') }})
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
    from {{ events }}
    where {{ is_signal }} and event_id in (select event_id from needed)
),

{% endif -%}
distinct_events as (
    select {{ fields }}, count(*) as copies
    from needed
    where event_id is null
    group by {{ fields }}
    {%- if rankwh.has_column('events', 'event_id') %}

    union all

    select {{ fields }}, copies
    from copies
    where nth = 1 and {{ rankwh.is_nearby('day') }}
    {%- endif %}
)

select
    {%- if rankwh.needs_users() %}
    {{ rankwh.row_key('event_key') }}
    user_id,
    {%- endif %}
    request_id,
    item_id,
    event_type,
    value,
    ts,
    day,
    copies
from distinct_events
