{# The other rows under the sample's request ids: another day's, or another user's, which make the request
   a rejected one. They are few, so their times are found first, and only those times are read whole. #}
{%- set others -%}
from stg_rankwh__impressions
where {{ rankwh.is_sound('impressions') }} and {{ rankwh.is_nearby() }}
    and not ({{ rankwh.is_sampled(buckets) }} and {{ rankwh.is_in_sample_range() }})
    and request_id in (select request_id from sample_impressions)
{%- endset %}
{%- if times is not defined %}
select min(ts) as first, max(ts) as last
{{ others }}
{%- else %}
select {{ rankwh.sample_columns(buckets) }}
{{ others }}
    and ts between timestamp '{{ times.first }}' and timestamp '{{ times.last }}'
{%- endif %}
