{# Some requests position by position, and then their relevant items that were not shown.
   An item earns only at its first position, so `request_items` has no row for a repeat. #}
with shown as (
    select *, position > min(position) over (partition by dt, request_id, item_id) as rankwh_is_repeat
    from shown_items
    where request_id in ({{ rankwh.literals(request_ids) }})
),

items as (
    select
        *,
        case when grade > 0 then {{ rankwh.ideal_position('dt, request_id', then_by='position nulls last, item_id') }} end as rankwh_ideal_position
    from request_items
    where request_id in ({{ rankwh.literals(request_ids) }})
)

select
    dt,
    request_id,
    item_id,
    position,
    {%- for name in attributes %}
    coalesce(shown.{{ rankwh.identifier(name) }}, items.{{ rankwh.identifier(name) }}) as {{ rankwh.identifier(name) }},
    {%- endfor %}
    items.* exclude (dt, request_id, item_id, position{% for name in attributes %}, {{ rankwh.identifier(name) }}{% endfor %}),
    rankwh_is_repeat,
    {{ rankwh.double(rankwh.gain('grade')) }} as rankwh_gain,
    {{ rankwh.discount('position') }} as rankwh_discount,
    rankwh_gain * rankwh_discount as rankwh_discounted_gain,
    rankwh_gain * {{ rankwh.discount('rankwh_ideal_position') }} as rankwh_ideal_gain
from shown
full join items using (dt, request_id, item_id, position)
where position is not null or grade > 0
order by position nulls last, rankwh_ideal_position
