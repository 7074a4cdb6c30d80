{# One row per segment: each team's credit, and the sum of squares of the users' preferences. #}
select
    segment,
    {%- for nth in range(1, count + 1) %}
    sum(a_{{ nth }}) filter (where is_known_{{ nth }}) as a_{{ nth }},
    sum(b_{{ nth }}) filter (where is_known_{{ nth }}) as b_{{ nth }},
    sum((b_{{ nth }} - a_{{ nth }}) ** 2) as squares_{{ nth }},
    {{ rankwh.count_if('a_' ~ nth ~ ' <> b_' ~ nth) }} as voters_{{ nth }},
    {%- endfor %}
    count(user_id) as users,
    count(*) - count(user_id) as lone_requests
from credits
anti join busiest using (user_id)
group by segment
order by segment
