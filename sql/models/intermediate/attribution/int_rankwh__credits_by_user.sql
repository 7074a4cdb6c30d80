-- One row per event that names no request, and the touched item that it credits, if any: the person's latest impression
-- of the item. One in the list that the event names comes first and then, for a signal that follows a click, a clicked one.
{{ rankwh.materialize('table') }}
{%- set lanes, items = ref('int_rankwh__event_lanes'), ref('int_rankwh__touched_items') %}
{%- set by_request = ref('int_rankwh__credits_by_request') %}
{%- set seen, latest = ref('int_rankwh__lane_impressions'), ref('int_rankwh__latest_impressions') %}
{%- if rankwh.matches_by_person() %}

with shown as (
    {{ rankwh.numbered_impressions(items) | indent(4) }}
),

clicks as (
    select item_id, coalesce(max(case when is_in_list then nth end), max(nth)) as nth, ts
    from {{ latest }}
    where event_type = 'click'
    group by event_key, item_id, ts
    {%- if rankwh.has_events_by('request_id') %}

    union all

    select shown.item_id, shown.nth, credits.ts
    from {{ by_request }} as credits
    inner join shown on shown.item_key = credits.item_key
    where credits.event_type = 'click'
    {%- endif %}
    {%- if rankwh.has_column('impressions', 'click') %}

    union all

    select item_id, nth, ts from shown where click <> 0
    {%- endif %}
),

followers as (
    select lane, item_id, list_name, event_key, event_type, ts
    from {{ lanes }}
    where {{ rankwh.is_among(rankwh.signals() | selectattr('follows_click')) }}
),

clicked as (
    select lane, seen.item_id, list_name, seen.nth, shown_at, greatest(since, clicks.ts) as since
    from {{ seen }} as seen
    inner join clicks on clicks.item_id = seen.item_id and clicks.nth = seen.nth
    where lane in (select lane from followers)
),

latest_clicked as (
    {{ rankwh.latest_impressions('clicked', 'followers') | indent(4) }}
),

choices as (
    select event_key, is_in_list, nth, false as was_clicked from {{ latest }}
    union all
    select event_key, is_in_list, nth, true from latest_clicked
),

chosen as (
    select
        event_key,
        coalesce(
            {%- if rankwh.matches_lists() %}
            max(case when is_in_list and was_clicked then nth end),
            max(case when is_in_list then nth end),
            {%- endif %}
            max(case when was_clicked then nth end),
            max(nth)
        ) as nth
    from choices
    group by event_key
)

select
    events.event_type,
    events.value,
    events.ts,
    events.copies,
    shown.item_key,
    shown.request_key,
    coalesce(shown.dt, events.day) as dt,
    shown.request_id,
    events.item_id,
    shown.position,
    shown.ts as shown_at,
    events.user_id,
    events.device_id
from {{ ref('int_rankwh__events') }} as events
left join chosen on chosen.event_key = events.event_key
left join shown on shown.item_id = events.item_id and shown.nth = chosen.nth
where events.request_id is null and not events.is_late_copy
{%- else %}

-- These events name nobody, and dbt builds every model.
select * from {{ by_request }} where false
{%- endif %}
