{# Where each model put each item, to whom, and what came of it. A context is one item, for one query, in one
   segment, on one day: items rise as they become popular, and that is not bias. #}
select
    hash(impressions.dt, query, {% for _ in dimensions %}dimension_{{ loop.index }}, {% endfor %}impressions.item_id) as context,
    model,
    impressions.position,
    bucket,
    count(distinct user_key) as users,
    count(*) as impressions,
    count(noticed.position) as clicks
from impressions
left join (select dt, request_id, position from request_items where {{ rankwh.is_noticed(has_clicks) }}) as noticed
    on noticed.request_id = impressions.request_id and noticed.dt = impressions.dt and noticed.position = impressions.position
-- Among searches, requests without a query have nothing in common.
where query is not null or not (select count(query) > 0 from lists)
group by context, model, impressions.position, bucket
