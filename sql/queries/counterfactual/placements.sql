{# Where each model put each item, and to whom. A context is one item, for one query, in one segment, on one day:
   items rise as they become popular, and that is not bias. #}
select {{ rankwh.context_of(dimensions) }} as context, list_key, person, bucket, model, position, query{% for _ in dimensions %}, dimension_{{ loop.index }}{% endfor %}
from impressions
-- Among searches, requests without a query have nothing in common.
where query is not null or not (select count(query) > 0 from lists)
