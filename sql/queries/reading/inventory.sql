{# What a staged log holds on each day and, for events, of each type. #}
select
    day,
    {%- if name == 'events' %}
    case when {{ rankwh.is_signal() }} then event_type end as event_type,
    count(request_id) as with_request_id,
    {%- else %}
    count(coalesce({% for outcome in rankwh.row_outcomes() %}{{ rankwh.identifier(outcome.name) }}, {% endfor %}null, null)) as with_outcome,
    {%- endif %}
    count(*) as row_count,
    max(ts) as latest
from stg_rankwh__{{ name }}
group by 1{{ ', 2' if name == 'events' }}
