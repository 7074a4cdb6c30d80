{# Who saw which model. #}
select
    {%- for arm in 'ab' %}
    {{ rankwh.whole_sum(arm ~ '_requests') }} as {{ arm }}_requests,
    {{ rankwh.count_if('is_user and ' ~ arm ~ '_requests > 0') }} as {{ arm }}_users,
    {%- endfor %}
    {{ rankwh.count_if('a_requests > 0 and b_requests > 0') }} as shared_users,
    {{ rankwh.count_if('is_user') }} as users,
    {{ rankwh.count_if('is_user and is_first_in_b') }} as users_first_in_b,
    {{ rankwh.count_if('not is_user and is_first_in_b') }} as lone_requests_in_b,
    {{ rankwh.count_if('not is_user') }} as lone_requests
from clusters
