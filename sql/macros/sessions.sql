{# A session is one person's requests on one surface and day, with no gap over 30 minutes. A logged session_id takes
   the place of the gap. The person is the device if there is one, so that signing in ends no session. #}

{# The columns that recommendation_metrics has if a measure reads sessions. #}
{% macro session_counts() %}
{{ return(['sessions', 'successful_sessions', 'session_requests', 'searches', 'reformulations']) }}
{% endmacro %}


{% macro has_sessions() %}
{{ return(rankwh.daily_measures() | selectattr('reads', 'eq', ['sessions']) | list | length > 0) }}
{% endmacro %}


{# Those counts, for each of the `requests` that has a person or a session id. A session's own counts stand at its
   first request. `columns` names what `requests` has beside dt, request_id, user_id, ts and relevant. #}
{% macro count_sessions(requests, columns) -%}
{%- set ids = ['device_id', 'session_id'] | select('in', columns) | list -%}
{%- set user = 'case when device_id is null then user_id end' if 'device_id' in ids else 'user_id' -%}
{%- set person = ([rankwh.by_day(), user] + ids) | join(', ') -%}
{%- set in_order = 'partition by ' ~ person ~ ' order by ts, ' ~ rankwh.bytewise('request_id') -%}
{%- set query = 'query' if 'query' in columns else rankwh.text('null') -%}
with steps as (
    select
        {{ rankwh.by_day() }},
        {{ (['user_id'] + ids) | join(', ') }},
        request_id,
        ts,
        relevant,
        nullif({{ query }}, '(none)') as searched_for,
        case
            when lag(ts) over ({{ in_order }}) is null then 1
            when {{ 'session_id is null and ' if 'session_id' in ids }}ts > lag(ts) over ({{ in_order }}) + {{ rankwh.hours(0.5) }} then 1
            else 0
        end as sessions
    from {{ requests }}
    where coalesce({{ (['user_id'] + ids) | join(', ') }}, null) is not null
),

numbered as (
    select
        *,
        sum(sessions) over ({{ in_order }} rows unbounded preceding) as nth,
        case when lead(sessions) over ({{ in_order }}) = 0 then lead(searched_for) over ({{ in_order }}) end as next_search
    from steps
)

select
    dt,
    request_id,
    sessions,
    sessions * max(case when relevant > 0 then 1 when relevant = 0 then 0 end) over (partition by {{ person }}, nth) as successful_sessions,
    sessions * count(*) over (partition by {{ person }}, nth) as session_requests,
    case when searched_for is null then 0 else 1 end as searches,
    case when relevant = 0 and next_search <> searched_for then 1 when relevant is not null then 0 end as reformulations
from numbered
{%- endmacro %}
