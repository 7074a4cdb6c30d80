{# Whole users are sampled, by a range of hash buckets; a request without a user stands for itself.
   `sample_turn` shuffles the buckets, so that each day's build checks other users. #}
{% macro is_sampled(buckets, id='coalesce(user_id, request_id)') -%}
{%- set least, width = -(2 ** 63) if rankwh.is_spark() else 0, 2 ** 64 // var('bucket_count') -%}
{{ rankwh.hash_of([id, var('sample_turn')]) }} between {{ least + buckets.start * width }} and {{ least + buckets.stop * width - 1 }}
{%- endmacro %}


{# The sampled rows of a query. A test on one column at a time lets a scan leave the others unread. #}
{% macro sampled(query, buckets) -%}
{{ query }} and user_id is not null and {{ rankwh.is_sampled(buckets, 'user_id') }}

union all

{{ query }} and user_id is null and {{ rankwh.is_sampled(buckets, 'request_id') }}
{%- endmacro %}


{% macro is_in_sample_range() -%}
{{ rankwh.is_nearby() if rankwh.has_events_by('user_id') else rankwh.is_logged(after=1) }}
{%- endmacro %}


{# A row under one of the sample's request ids that sample_users lacks: another day's, an anonymous one,
   or another user's, which makes the request a rejected one. #}
{% macro is_other(buckets) -%}
{{ rankwh.is_sound('impressions') }} and {{ rankwh.is_nearby() }}
    and not ({{ rankwh.is_sampled(buckets) }} and {{ rankwh.is_in_sample_range() }})
    and request_id in (select request_id from sample_users)
{%- endmacro %}


{% macro sample_columns(buckets) -%}
request_id, user_id, model, item_id, position, ts{% for name in rankwh.attributes() | list + rankwh.row_outcomes() %}, {{ name }}{% endfor %},
    {{ rankwh.is_sampled(buckets) }} as is_sampled
{%- endmacro %}
