{# Whole users are sampled, by a range of hash buckets; a request without a user stands for itself. #}
{% macro is_sampled(buckets) -%}
{{ rankwh.bucket('coalesce(user_id, request_id)') }} between {{ buckets.start }} and {{ buckets.stop - 1 }}
{%- endmacro %}
