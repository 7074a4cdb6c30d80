-- One row per distinct event that bears on the days being built, with the number of its copies.
-- Copies share an event_id, item and type, and the earliest stands for them. Copies of a refund also share its amount,
-- as an order may be refunded in parts. With no event_id, copies are equal in every field.
-- Copies on a later day get a row of their own, `is_late_copy`, to be counted on that day.
{{ rankwh.materialize('table', row_key='event_key') }}
{%- set events, has_ids = ref('stg_rankwh__events'), rankwh.has_column('events', 'event_id') %}
{%- set names = ['request_id', 'user_id'] + ['device_id', 'list_name'] | select('in', rankwh.input_columns('events')) | list %}
{%- set fields = names | join(', ') ~ ', item_id, event_type, value, ts, day' %}
{%- set reach = rankwh.reach() %}

with around as (
    select * from {{ events }} where {{ rankwh.is_logged(rankwh.first_day(-reach.before), rankwh.first_day(-1)) }}
    union all
    select * from {{ events }} where {{ rankwh.is_logged(rankwh.last_day(1), rankwh.last_day(reach.after)) }}
),

-- Of the days around, we need the events that name our requests
{{- ', those that name none, and the clicks that steer those' if rankwh.matches_by_person() }}.
needed as (
    select event_id, {{ fields }}
    from {{ events }}
    where {{ rankwh.is_usable_event() }} and {{ rankwh.is_logged() }}

    union all

    select event_id, {{ fields }}
    from around
    where {{ rankwh.is_usable_event() }}
        and {{ rankwh.may_credit() }}
        and request_id in (select request_id from {{ ref('int_rankwh__logged_requests') }})
    {%- if rankwh.matches_by_person() %}
        and event_type <> 'click'

    union all

    select event_id, {{ fields }}
    from around
    where {{ rankwh.is_usable_event() }} and (request_id is null or event_type = 'click')
    {%- endif %}
)
{%- if has_ids %}
{%- set refunded = 'case when ' ~ rankwh.is_refund() ~ ' then ' ~ rankwh.spell('decimal', ['value']) ~ ' end' %}
{%- set same_event = 'event_id, item_id, event_type, ' ~ refunded %},

-- Few ids come twice, so only their rows are sorted.
reused_ids as (
    select event_id
    from {{ events }}
    where {{ rankwh.is_usable_event() }} and event_id in (select event_id from needed)
    group by event_id
    having count(*) > 1
),

numbered as (
    select
        {{ fields }},
        count(*) over (partition by {{ same_event }}, day) as copies,
        min(day) over (partition by {{ same_event }}) as first_day,
        row_number() over (
            partition by {{ same_event }}, day
            order by ts, {% for name in names %}{{ rankwh.bytewise(name) }} nulls last, {% endfor %}value nulls last
        ) as nth
    from {{ events }}
    where {{ rankwh.is_usable_event() }} and event_id in (select event_id from reused_ids)
)
{%- endif %},

distinct_events as (
    select {{ fields }}, count(*) as copies, false as is_late_copy
    from needed
    {%- if has_ids %}
    where not exists (select 1 from reused_ids where reused_ids.event_id = needed.event_id)
    group by event_id, {{ fields }}

    union all

    select {{ fields }}, copies, day > first_day
    from numbered
    where nth = 1 and {{ rankwh.is_nearby() }}
    {%- else %}
    group by {{ fields }}
    {%- endif %}
)

select
    {{ rankwh.row_key('event_key') }}
    request_id,
    -- In other events, these have done their job of telling copies apart.
    {%- for name in ['user_id', 'device_id', 'list_name'] %}
    {{ "case when request_id is null or event_type = 'purchase' then " ~ name ~ ' end' if name in names else rankwh.text('null') }} as {{ name }},
    {%- endfor %}
    item_id,
    event_type,
    value,
    ts,
    day,
    copies,
    is_late_copy
from distinct_events
