{# Every row under the sample's request ids. The others, if any, lie between the `times` of sample_other_times. #}
select * from sample_users
{%- if times.first %}

union all

select {{ rankwh.sample_columns(buckets) }}
from stg_rankwh__impressions
where {{ rankwh.is_other(buckets) }}
    and ts between timestamp '{{ times.first }}' and timestamp '{{ times.last }}'
{%- endif %}
