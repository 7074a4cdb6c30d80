{# One row per impression of an item, or of an attribute's value, with what became of it. #}
with shown as (
    select * from shown_items where {{ rankwh.is_of_item(attribute, value) }}
),

touched as (
    select dt, request_id, position, clicked, purchased, revenue
    from request_items
    where {{ rankwh.is_of_item(attribute, value) }}
)

select
    shown.item_id,
    position,
    {%- if 'query' in cuts %}
    requests.query,
    {%- endif %}
    {%- for name in known if not attribute %}
    {{ rankwh.text('shown.' ~ rankwh.identifier(name)) }} as attribute_{{ loop.index }},
    {%- endfor %}
    touched.clicked,
    touched.purchased,
    touched.revenue
from recommendation_metrics as requests
inner join shown using (dt, request_id)
left join touched using (dt, request_id, position)
{%- if model %}
where requests.model = {{ rankwh.literal(model) }}
{%- endif %}
