{# The other rows under the sample's request ids: another user's makes the request a rejected one.
   There are seldom any, so the ids alone are read first. #}
{%- set strangers -%}
from stg_rankwh__impressions
where {{ rankwh.is_sound('impressions') }} and {{ rankwh.is_nearby() }} and not {{ rankwh.is_sampled(buckets) }}
{%- endset %}
select {{ rankwh.sample_columns() }}
{{ strangers }}
    and request_id in (
        select request_id
        {{ strangers | indent(8) }}
            and request_id in (select request_id from sample_impressions)
    )
