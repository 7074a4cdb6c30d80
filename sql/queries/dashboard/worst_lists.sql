{# The lists that hid most of what their user wanted. One with nothing relevant scores 0 too, but has
   nothing to show. Among equals, a buried purchase is worse than a buried click. #}
select
    request_id,
    model,
    shown,
    ndcg,
    [{% for name in rankwh.setting('dimensions') %}{{ rankwh.literal(name ~ ': ') }} || {{ rankwh.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %}] as segments
from recommendation_metrics
where ndcg < 1 - 1e-9 and request_id in (select request_id from request_items where grade > 0)
order by ndcg, purchases desc, relevant desc, request_id
limit {{ most }}
