{# The place that the run gives each item that earned something. An item that it lists twice gets the first place.
   Among items of equal score, those that the list showed come first, in their logged order. #}
with tied as (
    select list_key, item_id, tie, row_number() over (partition by list_key, tie order by min(position)) - 1 as ahead
    from (select list_key, item_id, position from impressions)
    inner join covered using (list_key)
    inner join (select distinct id_key, item_id, tie from ranked where is_tied) using (id_key, item_id)
    group by list_key, item_id, tie
)

select list_key, position, tie + coalesce(ahead, 0) as nth
from outcomes
inner join covered using (list_key)
inner join (select id_key, item_id, min(tie) as tie from ranked group by id_key, item_id) using (id_key, item_id)
left join tied using (list_key, item_id, tie)
