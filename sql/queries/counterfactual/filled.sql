{# How often the shuffled lists filled each position, for lists that skip some. #}
select length, position, bucket, count(*) as impressions
from shown_items
inner join (select * from sampled where is_shuffled and {{ rankwh.is_among_days('dt', days) }}) using (dt, request_id)
group by length, position, bucket
