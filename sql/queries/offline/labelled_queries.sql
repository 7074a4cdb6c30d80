{# Who labelled each query. The table judged_queries is still the model's. #}
select query_id, people.query_id is not null as by_people, model.query_id is not null as by_model
from (select query_id::text as query_id from judged_queries) as model
full join (select distinct query_id from people) as people using (query_id)
