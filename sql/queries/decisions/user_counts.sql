{# Who saw which arm, and the fences past which a user is far beyond the rest. #}
select
    count(*) as users,
    {{ rankwh.count_if('a_requests > 0') }} as a_users,
    {{ rankwh.count_if('b_requests > 0') }} as b_users,
    {{ rankwh.count_if('a_requests > 0 and b_requests > 0') }} as shared_users,
    {{ rankwh.count_if('greatest(a_requests, b_requests) < requests + other_requests') }} as moving_users,
    {{ rankwh.most_requests('requests') }} as most_requests,
    20 * quantile_disc(revenue, 0.95) filter (where revenue > 0) as most_revenue
from users
