{# How much of the run is on logged items, measured on the sampled lists. #}
with sampled as materialized (
    select list_key, id_key, item_id, position, row_number() over (partition by list_key order by position) as nth
    from shown_items
    inner join (select dt, request_id, list_key, id_key from lists inner join (from covered where is_sampled) using (list_key))
        using (dt, request_id)
),

own as materialized (select * from ranked semi join (from covered where is_sampled) using (id_key))

{{ rankwh.replay_exposure('sampled', 'own', 'propensities') }}
