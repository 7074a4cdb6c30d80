{# One row per judged query, with the measures of its grades and those of its items. #}
select
    queries.query_id::text as query_id
    {%- for measure in of_grades + of_items %},
    coalesce({{ rankwh.identifier(measure.column) }}, 0) as {{ rankwh.identifier(measure.column) }}
    {%- endfor %}
from queries
left join ({{ rankwh.score('items', ['query_id'], of_grades) }}) as graded on graded.query_id = queries.query_id
{%- if of_items %}
left join ({{ rankwh.score('described', ['query_id'], of_items) }}) as shown on shown.query_id = queries.query_id::text
{%- endif %}
