{# Each arm's users, by whether they were seen on some earlier `days`. #}
with users as (
    select distinct user_id, {{ rankwh.is_in_b(cohort) }} as is_b
    from recommendation_metrics
    where {{ rankwh.is_among_days('dt', cohort.all_days) }} and user_id is not null
),

known as (
    select is_b, {{ rankwh.was_seen_on(cohort, days) }} as is_veteran from users
)

select
    {%- for arm, is_in in [('a', 'not is_b'), ('b', 'is_b')] %}
    {{ rankwh.count_if(is_in ~ ' and is_veteran') }} as {{ arm }}_veterans,
    {{ rankwh.count_if(is_in ~ ' and not is_veteran') }} as {{ arm }}_new,
    {%- endfor %}
from known
