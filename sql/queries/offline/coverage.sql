{# How the run's queries meet the judged ones. `pairs` is the work of ranking relevant items by counting. #}
select * from (
    select
        count(*) as queries,
        {%- if by_score %}
        sum(length) as results
        {%- else %}
        (select min(position) from run) as least_position,
        bool_or(is_crowded) as is_crowded
        {%- endif %}
    from lists
), (
    select count(*) as judged{{ ', coalesce(sum(length * relevant), 0) as pairs' if by_score }}
    from lists
    join queries using (query_id)
)
