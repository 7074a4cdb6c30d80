{# The run's graded items, for its judged queries. By score, each has the first and last position of its tie. #}
select * from (
    {{ rankwh.graded_items(ranked, 'judged', measures, may_repeat=may_repeat, carried=['first_tied', 'last_tied'] if by_score else []) | indent(4) }}
)
{%- if measures | selectattr('whole_list') | list %}
where query_id in (select query_id from queries)
{%- endif %}
