{# The other rows under the sample's request ids, between the `times` that sample_other_times found. #}
select {{ rankwh.sample_columns(buckets) }}
from stg_rankwh__impressions
where {{ rankwh.is_other(buckets) }}
    and ts between timestamp '{{ times.first }}' and timestamp '{{ times.last }}'
