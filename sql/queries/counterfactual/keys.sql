{# How many of the run's `ids` are request ids and how many are queries, and the requests that they would cover. #}
{% for key in ['request_id', 'query'] -%}
{{ 'union all' if not loop.first }}
select '{{ key }}' as key, count(distinct id_key) as ids, count(*) as requests
from lists
inner join ids on ids.query_id = lists.{{ key }}
where {{ rankwh.is_model(models) }}
{% endfor %}
