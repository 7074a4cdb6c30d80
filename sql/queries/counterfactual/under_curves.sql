{# Each metric's total change under each of the `curves`. #}
select {% for terms in rankwh.replay_terms(k).values() %}sum({{ terms.change }}) as "{{ terms.name }}"{{ ', ' if not loop.last }}{% endfor %}
from (
    select here.curve, move_totals.*, here.propensity, there.propensity as new_propensity
    from move_totals
    inner join curves as here on here.position = move_totals.position
    left join curves as there on there.position = move_totals.new_position and there.curve = here.curve
)
group by curve
order by curve
