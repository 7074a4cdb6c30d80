{# Whether each query's rows come as one stretch, in which positions rise and scores do not. That needs no sort. #}
select count(*) = count(distinct query_id)
from (
    select
        query_id,
        query_id = lag(query_id) over () and position > lag(position) over () and {{ score }} <= lag({{ score }}) over () as goes_on
    from {{ relation }}
    where not isnan({{ score }})
)
where goes_on is not true
