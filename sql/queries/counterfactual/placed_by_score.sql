{# The new place of each item that earned something, when each list is reordered by a `score` or else by the run.
   Equal scores keep their logged order, and items without one come last. A NaN is kept, so that it can be refused.
   If a list repeats an item, its nth copy takes the run's nth row for that item. #}
with scored as (
    {%- if score %}
    select list_key, position, cast({{ score }} as double) as score
    from (select list_key, item_id, position, query{{ rankwh.named_facts(dimensions) }} from impressions where {{ rankwh.is_model(models) }})
    {%- else %}
    select list_key, position, -tie::double as score
    from (
        select list_key, id_key, item_id, position, row_number() over (partition by list_key, item_id order by position) as copy
        from (select list_key, item_id, position from impressions)
        inner join covered using (list_key)
    )
    left join (
        select *, row_number() over (partition by id_key, item_id order by tie) as copy
        -- Two copies can have one score, but not one position.
        from (select {{ 'distinct' if order == 'position' }} id_key, item_id, tie from ranked)
    ) using (id_key, item_id, copy)
    {%- endif %}
)

select *
from (select *, row_number() over (partition by list_key order by score desc nulls last, position) as nth from scored)
where isnan(score) or (list_key, position) in (select list_key, position from outcomes)
