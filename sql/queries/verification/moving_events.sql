{# For each day, the most events that can be counted on another: their request, or their user, was seen on another day.
   Where there are devices, any event that names no request may be. #}
{%- set ids = ['request_id', 'user_id'] | select('in', columns.events) | select('in', columns.impressions) | list %}
{%- set by_device = by_user and ('device_id' in columns.events or 'device_id' in columns.impressions) %}
{%- if by_device %}
select day, count(*) as row_count
from source_events
where {{ rankwh.is_logged() }}{{ ' and request_id is null' if 'request_id' in columns.events }}
group by day
union all
{%- endif %}
{%- for id in ids if id == 'request_id' or (by_user and not by_device) %}
select events.day, count(*) as row_count
from (
    select {{ id }}, day from source_events
    where {{ rankwh.is_logged() }}{{ ' and request_id is null' if id == 'user_id' and 'request_id' in columns.events }}
) as events
inner join (
    select {{ id }}, min(day) as first_day, max(day) as last_day
    from source_impressions
    where {{ rankwh.is_logged(before=window + 2, after=1) }}
    group by {{ id }}
) as shown on shown.{{ id }} = events.{{ id }}
where shown.first_day <> events.day or shown.last_day <> events.day
group by events.day
{{ 'union all' if not loop.last }}
{%- else %}
select day, 0 as row_count from source_events where false
{%- endfor %}
