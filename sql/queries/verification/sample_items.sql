{# The items whose exposure is compared: a few hundred of those that the sample showed. #}
select item_id
from sample_impressions
where item_id is not null
group by item_id
order by {{ rankwh.hash_of(['item_id']) }}
limit 500
