{# The day's requests that have a forgotten id, with the ids to remove. A request is the forgotten user's own if it
   names them, or names no user and shares their device or their session. One whose id tells of them gets a new id. #}
with known as (
    select
        request_id,
        {%- for name in ['user_id', 'device_id', 'session_id', 'query'] %}
        {{ ('case when is_value(' ~ name ~ ') then ' ~ name ~ ' end' if name != 'user_id' else name) if name in columns else 'null::text' }} as {{ name }},
        {%- endfor %}
    from recommendation_metrics
),

users as (
    select user_id from (select distinct user_id from known) where is_forgotten_user(user_id)
),

devices as (
    select device_id from (select distinct device_id from known) where is_forgotten_device(device_id)
),

{# Some logs number each visitor's sessions, so an id that others have too is no sign of a person. #}
sessions as (
    select session_id
    from known
    where session_id is not null and user_id is not null
    group by session_id
    having bool_and(user_id in (from users))
),

marked as (
    select
        *,
        case
            when user_id is not null then user_id in (from users)
            when device_id is not null then device_id in (from devices)
            else session_id in (from sessions)
        end as is_own
    from known
),

removed as (
    select
        request_id,
        is_own as rankwh_is_own,
        case when is_own then user_id end as rankwh_user,
        device_id as rankwh_device,
        session_id as rankwh_session,
        case when is_own then query end as rankwh_query
    from marked
    where is_own or device_id in (from devices)
)

select
    * rename (request_id as rankwh_request),
    case
        when {% for id in ['user', 'device', 'session'] %}mentions(request_id, rankwh_{{ id }}) or {% endfor %}quotes(request_id, rankwh_query)
            then {{ new_id }}
        else request_id
    end as rankwh_new_id
from removed
