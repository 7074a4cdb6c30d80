{# Whether an id falls in a range of hash buckets. `sample_turn` shuffles them, so that each day's build checks others. #}
{% macro is_sampled(id, buckets) -%}
{%- set least, width = -(2 ** 63) if rankwh.is_spark() else 0, 2 ** 64 // var('bucket_count') -%}
{{ rankwh.hash_of([id, var('sample_turn')]) }} between {{ least + buckets.start * width }} and {{ least + buckets.stop * width - 1 }}
{%- endmacro %}


{# The three ids of a row of a log, which may lack a column for any. #}
{% macro sample_ids(columns) -%}
{{ 'request_id' if 'request_id' in columns else rankwh.text('null') }} as request_id
{%- for id in ['user_id', 'device_id'] %},
    {{ 'case when not ' ~ rankwh.is_anonymous(id) ~ ' then ' ~ id ~ ' end' if id in columns else rankwh.text('null') }} as {{ id }}
{%- endfor %}
{%- endmacro %}


{# A test that a row of a log with these columns is about one of the sample's people. #}
{% macro is_of_sampled_people(columns) -%}
({% for id in ['user_id', 'device_id'] if id in columns %}{{ id }} in (select {{ id }} from sample_keys){{ ' or ' if not loop.last }}{% else %}false{% endfor %})
{%- endmacro %}


{# A request's numerator or denominator of a measure over its counts. If either is null, it adds 0 to both sums. #}
{% macro contribution(measure, part) -%}
case
    when ({{ measure.sql.numerator }}) is null or ({{ measure.sql.denominator }}) is null then 0
    else {{ rankwh.double(measure.sql[part]) }}
end
{%- endmacro %}
