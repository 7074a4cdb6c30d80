{# What a staged log holds on each day and, for events, of each type. #}
select
    day,
    {%- if name == 'events' %}
    case when {{ rankwh.is_signal('event_type') }} then event_type end as event_type,
    count(request_id) as with_request_id,
    {%- else %}
    count(coalesce({{ (rankwh.row_outcomes() + ['null', 'null']) | join(', ') }})) as with_outcome,
    {%- endif %}
    count(*) as row_count,
    max(ts) as latest
from stg_rankwh__{{ name }}
group by 1{{ ', 2' if name == 'events' }}
