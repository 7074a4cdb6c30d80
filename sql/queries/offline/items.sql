{# The run's graded items, for its judged queries. #}
select * from (
    {{ rankwh.graded_items('ranked', 'judged', measures, may_repeat=may_repeat) | indent(4) }}
)
{%- if measures | selectattr('whole_list') | list %}
where query_id in (select query_id from queries)
{%- endif %}
