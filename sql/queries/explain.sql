{# One request, slot by slot, from the same models and macros as its published row. #}
with request as (
    select * from int_rankwh__requests where request_id = {{ rankwh.literal(request_id) }}
),

items as (
    select
        graded.*,
        case when graded.grade > 0 then {{ rankwh.ideal_position('graded.request_key', 'graded.grade') | replace('nulls last', 'nulls last, graded.position nulls last') }} end as ideal_position
    from int_rankwh__graded_items as graded
    where graded.request_key in (select request_key from request)
),

slots as (
    select position, item_id, position > min(position) over (partition by item_id) as is_repeat
    from int_rankwh__slots
    where request_id = {{ rankwh.literal(request_id) }}
),

behaviour as (
    select * from int_rankwh__behaviour where request_key in (select request_key from request)
)

select
    slots.position,
    slots.item_id,
    slots.is_repeat,
    behaviour.clicked,
    behaviour.favorited,
    behaviour.carted,
    behaviour.purchased,
    behaviour.bounced,
    behaviour.seconds,
    behaviour.revenue,
    items.grade,
    {{ rankwh.double(rankwh.gain('items.grade')) }} as gain,
    {{ rankwh.discount('slots.position') }} as discount,
    {{ rankwh.gain('items.grade') }} * {{ rankwh.discount('slots.position') }} as discounted_gain,
    items.ideal_position,
    {{ rankwh.gain('items.grade') }} * {{ rankwh.discount('items.ideal_position') }} as ideal_gain
from slots
left join behaviour on behaviour.position = slots.position
full join items on items.position = slots.position
order by slots.position nulls last, items.ideal_position
