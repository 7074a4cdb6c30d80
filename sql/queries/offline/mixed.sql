{# The first query, or other `key`, whose rows have two of a `value`. #}
{%- set key = key | default('query_id') %}
select {{ key }}, min({{ value }}) as one, max({{ value }}) as another
from {{ relation }}
group by {{ key }}
having one <> another
order by {{ key }}
limit 1
