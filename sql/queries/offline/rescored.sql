{# A run's `lists` against other judgments: one row for each query that those have. Each of the `groups` is
   a column of grades, and the measures that read it.

   With guesses, the judgments hold people's grades for only a random `share` of each query's pairs. What those change
   from the guesses is then scaled up to all the pairs (Horvitz and Thompson, 1952). #}
{%- set is_sample = 'guess' in groups %}
with regraded_queries as (
    select query_id{{ ', if(max(share) > 0, max(share), 1) as share' if is_sample }} from {{ judged }} group by query_id
),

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
    {%- for column, measures in groups.items() if column != 'guess' %}
    {%- for name in measures | map(attribute='column') %}
    {%- set value, guessed = 'coalesce(by_%s.%s, 0)' | format(column, rankwh.identifier(name)), 'coalesce(by_guess.%s, 0)' | format(rankwh.identifier(name)) %},
    {{ value }}{{ ' + (%s - %s) * (1 / share - 1)' | format(value, guessed) if is_sample }} as {{ rankwh.identifier(name) }}
    {%- endfor %}
    {%- endfor %}
from regraded_queries
{%- for column, measures in groups.items() %}
left join ({{ rankwh.score(column ~ '_items', ['query_id'], measures) }}) as by_{{ column }} using (query_id)
{%- endfor %}
