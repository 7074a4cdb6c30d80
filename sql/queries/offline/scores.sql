{# One row for each query that can score above 0, with the measures of its grades and those of its items. #}
{%- if of_items %}
select *
from (select * replace (query_id::text as query_id) from ({{ rankwh.score('items', ['query_id'], of_grades) }}))
full join ({{ rankwh.score('described', ['query_id'], of_items) }}) using (query_id)
{%- else %}
{{ rankwh.score('items', ['query_id'], of_grades) }}
{%- endif %}
