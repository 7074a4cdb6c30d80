{# A run's `lists` against other judgments: one row for each query that those have. Each of the `groups` is
   a column of grades, and the measures that read it. #}
with regraded_queries as (select distinct query_id from {{ judged }}),

regraded_lists as (
    select query_id::text as query_id, item_id::text as item_id, position
    from {{ lists }}
    where query_id::text in (select query_id from regraded_queries)
)
{%- for column, measures in groups.items() %},

{{ column }}_items as (
    {{ rankwh.graded_items('regraded_lists', '(select * replace (coalesce(' ~ column ~ ', grade) as grade) from ' ~ judged ~ ')', measures) | indent(4) }}
)
{%- endfor %}

select
    query_id
    {%- for measure in groups.values() | sum(start=[]) %},
    coalesce({{ rankwh.identifier(measure.column) }}, 0) as {{ rankwh.identifier(measure.column) }}
    {%- endfor %}
from regraded_queries
{%- for column, measures in groups.items() %}
left join ({{ rankwh.score(column ~ '_items', ['query_id'], measures) }}) using (query_id)
{%- endfor %}
