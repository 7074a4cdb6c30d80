{# Whole users are sampled, by a range of hash buckets; a request without a user stands for itself.
   The buckets turn with `sample_turn`, so that each day's build checks other users. #}
{% macro is_sampled(buckets) -%}
(abs({{ rankwh.hash_of(['coalesce(user_id, request_id)']) }} % 1000000) + {{ var('sample_turn') }}) % 1000000 between {{ buckets.start }} and {{ buckets.stop - 1 }}
{%- endmacro %}
