{# The items that take none of the slots that a run fills: those that its lists pin, and never show in another slot. #}
{%- if key %}
with shown as (
    select dt, request_id, item_id, true as is_pinned from pinned_shown_items

    union all

    select dt, request_id, item_id, false from shown_items where item_id in (select item_id from pinned_shown_items)
)

select id_key, item_id
from shown
inner join (select dt, request_id, id_key from lists inner join covered using (list_key)) using (dt, request_id)
group by id_key, item_id
having bool_and(is_pinned)
{%- else %}
select null::integer as id_key, null::text as item_id limit 0
{%- endif %}
