{# One row per distinct event, and the number of its copies, of the few that need a closer look: own
   events that may be resent, and events of the days around that name our requests.
   Copies share an event_id, and the earliest stands for them; lacking one, they are equal in every field.
   Copies on a later day get a row of their own, `is_late_copy`: the first one's day may never see them. #}
{{ config(materialized='table') }}
{%- set fields = 'request_id, user_id, item_id, event_type, value, ts, day' -%}
{%- set events = ref('stg_rankwh__events') -%}
{%- set first, last, reach = rankwh.first_day(), rankwh.last_day(), rankwh.reach() -%}
{%- set id = rankwh.hash_of(['request_id']) %}

with needed as (
    select event_id, {{ fields }}
    from {{ ref('int_rankwh__own_events') }}
    where fingerprint in (select hash from {{ ref('int_rankwh__resent') }})

    union all

    select event_id, {{ fields }}
    from (
        select * from {{ events }} where {{ rankwh.is_logged(first ~ ' - 1', first ~ ' - 1') }}
        union all
        select * from {{ events }} where {{ rankwh.is_logged(last ~ ' + 1', last ~ ' + ' ~ reach.after) }}
    ) as around
    where {{ rankwh.is_usable_event() }}
        and {{ rankwh.may_credit() }}
        and not ({{ rankwh.may_steer() }})
        and {{ id }} in (select {{ id }} from {{ ref('int_rankwh__request_parts') }})
)

select {{ fields }}, count(*) as copies, false as is_late_copy
from needed
where event_id is null
group by {{ fields }}
{%- if rankwh.has_column('events', 'event_id') %}

union all

select {{ fields }}, copies, day > first_day
from (
    select
        {{ fields }},
        count(*) over (partition by event_id, day) as copies,
        min(day) over (partition by event_id) as first_day,
        row_number() over (
            partition by event_id, day
            order by
                ts,
                {%- for field in ['request_id', 'user_id', 'item_id', 'event_type'] %}
                {{ rankwh.bytewise(field) }} nulls last,
                {%- endfor %}
                value nulls last
        ) as nth
    from {{ events }}
    where {{ rankwh.is_usable_event() }} and event_id in (select event_id from needed)
) as numbered
where nth = 1 and {{ rankwh.is_nearby() }}
{%- endif %}
