{# How many of the run's ids are request ids and how many are queries, and the requests that they would cover. #}
with ids as materialized (
    select distinct query_id from run
)

{% for key in ['request_id', 'query'] -%}
{{ 'union all' if not loop.first }}
select '{{ key }}' as key, count(distinct {{ key }}) as ids, count(*) as requests
from lists
where {{ rankwh.is_model(models) }} and {{ key }} in (select query_id from ids)
{% endfor %}
