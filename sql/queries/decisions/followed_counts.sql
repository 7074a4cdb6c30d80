{# How much there is to learn from. An outcome's events are the users on its rarer side. #}
select
    count(*) as users,
    cast(coalesce(round(sum(1 / peers)), 0) as bigint) as peer_groups,
    {{ rankwh.count_if('has_spent') }} as revenue_events,
    least({{ rankwh.count_if('is_retained') }}, {{ rankwh.count_if('not is_retained') }}) as retention_events
from followed_users
