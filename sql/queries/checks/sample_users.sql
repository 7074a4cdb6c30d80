{# What the sampled users were shown: on the days being built and, if it competes for their events, around them. #}
{%- set usable -%}
select {{ rankwh.sample_columns(buckets) }}
from stg_rankwh__impressions
where {{ rankwh.is_sound('impressions') }} and {{ rankwh.is_in_sample_range() }}
{%- endset %}
{{ rankwh.sampled(usable, buckets) }}
