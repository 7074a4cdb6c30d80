{# What happened to the items of some requests, graded by the model that graded them in the first place. #}
with int_rankwh__credits as (
    select request_id as request_key, *
    from credited_events
    where request_id in ({% for id in request_ids %}{{ rankwh.literal(id) }}{{ ', ' if not loop.last }}{% endfor %})
),

behaviour as (
    {{ behaviour | indent(4) }}
)

select
    behaviour.*,
    items.item_id,
    {{ rankwh.ideal_position('request_key', 'grade desc, -position') }} as ideal_position
from behaviour
inner join (select distinct request_key, position, item_id from int_rankwh__credits) as items
    using (request_key, position)
order by request_key, position
