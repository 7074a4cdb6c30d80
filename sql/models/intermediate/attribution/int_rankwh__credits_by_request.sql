-- One row per event that names a request, and the touched item that it credits, if any.
-- An event may come up to an hour before its impression, as clocks differ.
{{ rankwh.materialize('table') }}
{%- set window = rankwh.attribution_window() %}
{%- set events, items = ref('int_rankwh__events'), ref('int_rankwh__touched_items') %}
{%- set matches -%}
items.request_id = events.request_id
    and items.item_id = events.item_id
    and events.ts between items.ts - {{ rankwh.hours(1) }} and items.ts + {{ window }}
{%- endset %}

-- Where a request id is used again with the same item, the impression nearest in time wins the event.
with reused as (
    select request_id, item_id from {{ items }} group by request_id, item_id having count(*) > 1
),

rivals as (
    select items.*
    from {{ items }} as items
    inner join reused on reused.request_id = items.request_id and reused.item_id = items.item_id
),

contested as (
    select
        events.event_key,
        items.item_key,
        row_number() over (
            partition by events.event_key
            order by
                abs({{ rankwh.epoch_seconds('events.ts') }} - {{ rankwh.epoch_seconds('items.ts') }}),
                items.ts
                {%- if rankwh.matches_by_person() %},
                {{ rankwh.bytewise('items.user_id') }} nulls last
                {%- endif %}
        ) as nearness
    from {{ events }} as events
    inner join rivals as items
        on {{ matches | indent(4) }}
)

select
    events.event_type,
    events.value,
    events.ts,
    events.copies,
    items.item_key,
    case when events.ts <= items.request_ts + {{ window }} then items.request_key end as request_key,
    coalesce(items.dt, events.day) as dt,
    events.request_id,
    events.item_id,
    items.position,
    items.ts as shown_at
from {{ events }} as events
left join {{ items }} as items
    on {{ matches }}
where {{ 'events.request_id is not null' if rankwh.has_events_by('request_id') else 'false' }}
    and not events.is_late_copy
    and not exists (
        select 1 from contested
        where contested.nearness > 1 and contested.event_key = events.event_key and contested.item_key = items.item_key
    )
