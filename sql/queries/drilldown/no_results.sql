{# The queries that most often showed nothing, among the selected requests. #}
select
    query,
    count(case when shown = 0 then 1 end) as no_results,
    count(*) as requests,
    count(*) over () as queries
from recommendation_metrics
where query in (select query from recommendation_metrics where shown = 0)
group by query
having no_results > 0
order by no_results desc, query
limit {{ top }}
