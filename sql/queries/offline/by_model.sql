{# The model's grades, and people's where it has none, for the queries that have such a pair.
   In the others, the model's own scores stand. #}
with unlabelled as (
    select query_id, item_id, {{ columns | join(', ') }} from people anti join beside_people using (query_id, item_id)
)

select * from unlabelled
union all
select query_id, item_id, {{ columns | join(', ') }} from beside_people semi join unlabelled using (query_id)
