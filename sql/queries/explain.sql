{# One request, position by position, from the same models and macros as its published row. #}
with shown as (
    select position, item_id, position > min(position) over (partition by item_id) as is_repeat
    from int_rankwh__accepted_impressions
    where request_id = {{ rankwh.literal(request_id) }}
),

items as (
    select
        *,
        case when grade > 0 then {{ rankwh.ideal_position('request_id', then_by='position nulls last, item_id') }} end as rankwh_ideal
    from request_items
    where request_id = {{ rankwh.literal(request_id) }}
)

select
    shown.position,
    coalesce(shown.item_id, items.item_id) as item_id,
    shown.is_repeat as rankwh_is_repeat,
    {%- for column in columns %}
    items.{{ rankwh.identifier(column) }},
    {%- endfor %}
    items.grade,
    {{ rankwh.double(rankwh.gain('items.grade')) }} as rankwh_gain,
    {{ rankwh.discount('shown.position') }} as rankwh_discount,
    {{ rankwh.gain('items.grade') }} * {{ rankwh.discount('shown.position') }} as rankwh_discounted_gain,
    items.rankwh_ideal as rankwh_ideal_position,
    {{ rankwh.gain('items.grade') }} * {{ rankwh.discount('items.rankwh_ideal') }} as rankwh_ideal_gain
from shown
full join items on items.position = shown.position
where shown.position is not null or items.grade > 0
order by shown.position nulls last, items.rankwh_ideal
