{# The selected requests with the lowest NDCG. Among equals, a buried purchase is worse than a buried click,
   and that is worse than a list in which nothing was wanted. #}
select dt, request_id, model, {% for name in facts %}{{ rankwh.identifier(name) }}, {% endfor %}ndcg, shown, relevant
from recommendation_metrics
where ndcg is not null
{%- if could_be_better %}
    and ndcg < 1 - 1e-9
    {#- `relevant` counts what behaviour grades, so a judged item has to be looked up. #}
    and (ndcg > 0 or {{ 'request_id in (select request_id from request_items where grade > 0)' if is_judged else 'relevant > 0' }})
{%- endif %}
order by ndcg, purchases desc nulls last, relevant desc nulls last, dt desc, request_id
limit {{ top }}
