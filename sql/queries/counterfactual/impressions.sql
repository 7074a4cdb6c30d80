{# One row per filled position of the `lists`, with the item's attributes. #}
select
    lists.*,
    shown.item_id,
    shown.position
    {%- for name in rankwh.setting('attributes') %},
    {{ 'shown.' ~ rankwh.identifier(name) if name in stored else 'null::text' }} as attribute_{{ loop.index }}
    {%- endfor %}
from shown_items as shown
inner join lists on lists.request_id = shown.request_id and lists.dt = shown.dt
