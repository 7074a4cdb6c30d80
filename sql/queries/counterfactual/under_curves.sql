{# Each metric's total change under each of the `curves`, for each value of the `keys`. To `leave_out` is to do without
   the bucket of the curve's own number, and scale up the rest. #}
select
    {%- for terms in rankwh.replay_terms(k).values() %}
    sum({{ terms.change }}{{ ' * (curve <> bucket)::integer * ' ~ buckets ~ ' / ' ~ (buckets - 1) if leave_out }}){{ ',' if not loop.last }}
    {%- endfor %}
from (
    select here.curve, moves.*, here.propensity, there.propensity as new_propensity
    from (
        select {{ (keys + ['bucket'] * leave_out + ['position', 'new_position']) | join(', ') }}, sum(clicks) as clicks, sum(gain) as gain, sum(revenue) as revenue
        from move_totals
        group by all
    ) as moves
    inner join curves as here on here.position = moves.position
    left join curves as there on there.position = moves.new_position and there.curve = here.curve
)
group by {{ (['curve'] + keys) | join(', ') }}
order by {{ (['curve'] + keys) | join(', ') }}
