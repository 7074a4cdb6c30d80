{# One row per query that can score above 0. #}
with items as (
    {{ rankwh.graded_items('ranked', 'judged', measures) | indent(4) }}
)

select * from (
    {{ rankwh.score('items', ['query_id'], measures) | indent(4) }}
)
{%- if measures | selectattr('whole_list') | list %}
where query_id in (select query_id from queries)
{%- endif %}
