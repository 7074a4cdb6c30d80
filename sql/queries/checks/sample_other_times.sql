{# Other rows are few, so their times are found first, and only those times are read whole. #}
select min(ts) as first, max(ts) as last
from stg_rankwh__impressions
where {{ rankwh.is_other(buckets) }}
