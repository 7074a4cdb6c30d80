{# The distinct events of each day and type that have an id to go by, and how many of them count toward a request. #}
select dt, case when {{ rankwh.is_refund() }} then 'refund' else event_type end as event_type, count(*) as events, count(request_key) as credited
from int_rankwh__credits
where copies > 0 and matched_by is not null
group by 1, 2
