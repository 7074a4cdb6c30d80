{# Two shares, measured on the sampled lists. `filled` is the share of the logged positions for which the run has an item.
   `unlogged` is the share of the attention to those positions that falls on items that the list did not show.
   The items that it did show take the first places of their tie. #}
with sampled as (
    select * from covered where is_sampled
),

offered as (
    select distinct list_key, tie, nth from ranked inner join sampled using (id_key) where nth <= shown
),

logged as (
    select list_key, tie, count(distinct item_id) as items
    from shown_items
    inner join (select dt, request_id, list_key, id_key from lists inner join sampled using (list_key)) using (dt, request_id)
    inner join (select id_key, item_id, tie from ranked semi join sampled using (id_key)) using (id_key, item_id)
    group by list_key, tie
)

select
    count(*) / (select sum(shown) from sampled) as filled,
    {{ rankwh.sum_if('nth >= tie + coalesce(logged.items, 0)', 'propensity') }} / sum(propensity) as unlogged
from offered
left join logged using (list_key, tie)
left join slots using (list_key, nth)
inner join propensities on propensities.position = coalesce(slots.position, nth)
