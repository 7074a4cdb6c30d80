{# Cheap tests that clear most rows, so that the exact, costly ones see few.
   They rest on hashes, which take little memory; a collision only lets one more row through. #}

{# A set of numbers from 0 to 62, as the bits of a bigint: an aggregate. #}
{% macro set_of(number) -%}
bit_or({{ rankwh.shift('cast(1 as bigint)', '<<', number) }})
{%- endmacro %}


{# 1 if the number is in the set, else 0. #}
{% macro member(number, bits) -%}
({{ rankwh.shift(bits, '>>', number) }} & 1)
{%- endmacro %}


{# A query of the values of a hash that several rows have. #}
{% macro repeated(hash, relation) -%}
select {{ hash }} as hash from {{ relation }} group by {{ hash }} having count(*) > 1
{%- endmacro %}


{# A hash that an event shares with its copies. Fewer than all of the fields tell most events apart. #}
{% macro fingerprint() -%}
{%- set fields = ['item_id', 'event_type', 'ts'] -%}
{%- for id in ['request_id', 'user_id'] if rankwh.has_events_by(id) %}{% do fields.append(id) %}{% endfor -%}
{%- if rankwh.has_column('events', 'event_id') -%}
case when event_id is null then {{ rankwh.hash_of(fields) }} else {{ rankwh.hash_of(['event_id']) }} end
{%- else -%}
{{ rankwh.hash_of(fields) }}
{%- endif -%}
{%- endmacro %}


{# An item's code has two halves, each below 32. A request's few items leave most of those numbers unused. #}
{% macro item_code(item_id) -%}
cast({{ rankwh.hash_of([item_id]) }} & 1023 as bigint)
{%- endmacro %}


{% macro low_half(code) -%}
{{ code }} & 31
{%- endmacro %}


{% macro high_half(code) -%}
{{ rankwh.shift(code, '>>', 5) }}
{%- endmacro %}
