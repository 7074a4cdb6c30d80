{# What the sampled users were shown. #}
{%- set usable -%}
select {{ rankwh.sample_columns() }}
from stg_rankwh__impressions
where {{ rankwh.is_sound('impressions') }} and {{ rankwh.is_nearby() }}
{%- endset %}
{{ rankwh.sampled(usable, buckets) }}
