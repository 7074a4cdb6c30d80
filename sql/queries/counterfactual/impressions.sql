{# One row per filled position of the `lists`, with the item's attributes. #}
select
    lists.*,
    shown.item_id,
    shown.position
    {%- for name in rankwh.setting('attributes') %},
    {{ rankwh.attribute(loop.index, 'shown', 'catalogue') }} as attribute_{{ loop.index }}
    {%- endfor %}
from shown_items as shown
inner join lists on lists.request_id = shown.request_id and lists.dt = shown.dt
{%- if rankwh.attributes_in('items') %}
left join stg_rankwh__items as catalogue on catalogue.item_id = shown.item_id
{%- endif %}
