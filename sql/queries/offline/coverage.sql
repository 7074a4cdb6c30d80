{# How the run's queries meet the judged ones. `pairs` is the work of ranking relevant items by counting. #}
select
    count(*) as queries,
    count(queries.query_id) as judged,
    {%- if by_score %}
    sum(length) as results,
    coalesce(sum(length * relevant), 0) as pairs
    {%- else %}
    min(least_position) as least_position,
    bool_or(is_crowded) as is_crowded
    {%- endif %}
from lists
left join queries on lists.query_id = queries.query_id
