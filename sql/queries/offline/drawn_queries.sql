{# A priority sample: the `most` queries with the highest traffic over a lot.
   Each stands for its own requests or, if that is more, for the priority of the first query that was not drawn.
   A sum by those weights is then an unbiased estimate of the sum over all the requests. #}
with traffic as (
    select query, count(*) as requests from requests group by query
),

ranked as (
    select *, requests / {{ rankwh.lot('query') }} as priority, row_number() over (order by priority desc, query) as nth
    from traffic
)

select
    query,
    requests,
    round(greatest(requests, (select priority from ranked where nth = {{ most + 1 }}))::double, 2) as query_weight
from ranked
where nth <= {{ most }}
