{# The request ids under which the sampled users were shown anything. #}
select distinct request_id
from stg_rankwh__impressions
where {{ rankwh.is_sound('impressions') }} and {{ rankwh.is_nearby('day') }} and {{ rankwh.is_sampled(buckets) }}
