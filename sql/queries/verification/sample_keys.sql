{# The ids that are drawn. Users are drawn whole if events are matched by them; other requests stand for themselves.
   A sample of a whole day also has the ids of its events, as those may credit the days around. #}
with logged as (
    select {{ rankwh.both_ids(columns.impressions if by_user else ['request_id']) }}
    from source_impressions
    where {{ rankwh.is_logged(after=1) }}
    {%- if is_whole and 'events' in columns %}

    union all

    select {{ rankwh.both_ids(columns.events if by_user else columns.events | reject('eq', 'user_id') | list) }}
    from source_events
    where {{ rankwh.is_logged() }}
    {%- endif %}
)

select distinct request_id, user_id
from logged
where {{ rankwh.is_sampled('coalesce(user_id, request_id)' if by_user else 'request_id', buckets) }}
