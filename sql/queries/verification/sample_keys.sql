{# The ids that are drawn. People are drawn whole if events are matched by them; other requests stand for themselves.
   A sample of a whole day also has the ids of its events, as those may credit the days around. #}
{%- set wanted = ['request_id', 'user_id', 'device_id'] if by_user else ['request_id'] %}
with logged as (
    select {{ rankwh.sample_ids(wanted | select('in', columns.impressions) | list) }}
    from source_impressions
    where {{ rankwh.is_logged(after=1) }}
    {%- if is_whole and 'events' in columns %}

    union all

    select {{ rankwh.sample_ids(wanted | select('in', columns.events) | list) }}
    from source_events
    where {{ rankwh.is_logged() }}
    {%- endif %}
)

select distinct request_id, user_id, device_id
from logged
where {{ rankwh.is_sampled('coalesce(user_id, device_id, request_id)' if by_user else 'request_id', buckets) }}
