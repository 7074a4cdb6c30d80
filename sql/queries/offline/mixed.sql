{# The first query, or other `key`, whose rows have two values in a column. #}
{%- set key = key | default('query_id') %}
select {{ key }}, min({{ rankwh.identifier(column) }}) as one, max({{ rankwh.identifier(column) }}) as another
from {{ relation }}
group by {{ key }}
having one <> another
order by {{ key }}
limit 1
