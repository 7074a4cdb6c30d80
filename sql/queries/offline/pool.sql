{# The pairs to label. The queries come in an order that is as good as random, so that the first few are a sample of
   all, and the items in one that tells a rater nothing of their positions. #}
select query, item_id, query_weight
from (select distinct query, item_id from tops)
anti join judged using (query, item_id)
join drawn using (query)
order by {{ rankwh.lot("'order ' || query") }}, query, item_id
