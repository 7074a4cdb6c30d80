{# Who saw which arm, and the revenue past which a user is far beyond the rest.
   Of the users who began in an arm, `strays` also met neither, in the share `elsewhere` of all their requests. #}
select
    count(*) as users,
    {{ rankwh.count_if('is_served_by_a') }} as a_users,
    {{ rankwh.count_if('is_served_by_b') }} as b_users,
    {{ rankwh.count_if('a_requests > 0 and b_requests > 0') }} as shared_users,
    {{ rankwh.count_if('greatest(a_requests, b_requests) < requests + other_requests') }} as moving_users,
    avg(is_first_in_b::integer) as b_share,
    {%- for arm, began in [('a', 'not is_first_in_b'), ('b', 'is_first_in_b')] %}
    {{ rankwh.count_if(began ~ ' and other_requests > 0') }} as {{ arm }}_strays,
    sum(other_requests) filter (where {{ began }}) / sum(requests + other_requests) filter (where {{ began }}) as {{ arm }}_elsewhere,
    {%- endfor %}
    20 * quantile_disc(revenue, 0.95) filter (where revenue > 0) as most_revenue
from users
