{# Pieces of the staging models, and the tests on their rows that later models share. #}

{# Where a row came from, and the text that could not be read. Only the runner knows these. #}
{% macro origin(input) -%}
{{ rankwh.text(rankwh.optional(input, 'file')) }} as file,
    cast({{ rankwh.optional(input, 'line') }} as bigint) as line,
    {{ rankwh.text(rankwh.optional(input, 'detail')) }} as detail
{%- endmacro %}


{# How a missing value is written in text. In a 'name', such as an item id, the last of these may be real values. #}
{% macro missing_words(type) -%}
{%- for word in ['', 'NULL', 'null', '\\N']
    + (['NA', 'N/A', 'n/a', '#N/A', 'None', '<NA>', 'NaT'] if type != 'name' else [])
    + (['NaN', 'nan'] if type == 'id' else []) -%}
{{ rankwh.literal(word) }}{{ ', ' if not loop.last }}
{%- endfor -%}
{%- endmacro %}


{# An input's `column` as text, and null where it is missing. The runner's reader has seen to that already. #}
{% macro text_column(input, column, type='name') -%}
{%- set text = rankwh.text(column) -%}
{%- if column != 'null' and rankwh.input_types(input) -%}
case when {{ text }} not in ({{ rankwh.missing_words(type) }}) then {{ text }} end
{%- else -%}
{{ text }}
{%- endif -%}
{%- endmacro %}


{# An attribute keeps its type. If that is text, it is read as other text is. #}
{% macro attribute_column(input, name) -%}
{%- set is_text = rankwh.kind_of_type(rankwh.input_types(input).get(name | lower, '')) == 'text' -%}
{{ rankwh.text_column(input, rankwh.identifier(name)) if is_text else rankwh.identifier(name) }}
{%- endmacro %}


{# What trackers write for a visitor who is not signed in, and what the settings add; all in lower case. #}
{% macro anonymous_users() %}
{% set usual = ['undefined', 'anonymous', 'guest', 'unknown', '(not set)', '00000000-0000-0000-0000-000000000000'] %}
{{ return(usual + (rankwh.setting('anonymous_users') or []) | map('string') | map('lower') | list) }}
{% endmacro %}


{# DuckDB tests a CASE once for each distinct id as it scans, but would turn IN into a join. #}
{% macro is_anonymous(user_id) -%}
case lower({{ user_id }}){% for id in rankwh.anonymous_users() %} when {{ rankwh.literal(id) }} then true{% endfor %} else false end
{%- endmacro %}


{# A log's user id, or null if it stands for nobody. The runner may have looked, and then spares the test if none does. #}
{% macro known_user(input, user_id) -%}
{%- if rankwh.variable(input ~ '_have_anonymous_users', true) and rankwh.has_column(input, 'user_id') -%}
case when not {{ rankwh.is_anonymous(user_id) }} then {{ user_id }} end
{%- else -%}
{{ user_id }}
{%- endif -%}
{%- endmacro %}


{# CASE branches for a number that cannot be used. #}
{% macro amount_problems(amount, name, may_be_negative) -%}
{% if not may_be_negative -%}
when {{ amount }} < 0 then 'negative_{{ name }}'
{% endif -%}
when not {{ rankwh.is_finite(amount) }} or abs({{ amount }}) > 1e15 then 'infinite_{{ name }}'
{%- endmacro %}


{# A row that can be used. The runner has counted the others, and spares the test if there are none. #}
{% macro is_sound(input) -%}
{{ 'true' if rankwh.variable(input ~ '_are_clean', false) else 'problem is null' }}
{%- endmacro %}


{% macro is_usable_event() -%}
{{ rankwh.is_sound('events') }} and {{ rankwh.is_signal() }}
{%- endmacro %}


{# The runner has worked out each row's day already, once, as that is slow outside UTC. #}
{% macro row_day(input) -%}
{{ 'day' if rankwh.has_column(input, 'day') else rankwh.local_day(rankwh.utc_column(input, 'ts')) }}
{%- endmacro %}


{# An input's time column in UTC. The runner's are so already; a dbt user's have a type. #}
{% macro utc_column(input, name) -%}
{%- set type = rankwh.input_types(input).get(name) -%}
{%- if type -%}
{{ rankwh.in_utc(name, 'instant' if rankwh.is_instant(type) else 'local time') }}
{%- else -%}
{{ name if rankwh.has_column(input, name) else rankwh.timestamp('null') }}
{%- endif -%}
{%- endmacro %}


{# The value of a fact about a request that its rows agree on: an aggregate. #}
{% macro agreed(fact) -%}
case when min({{ fact }}) <> max({{ fact }}) then '(mixed)' else min({{ fact }}) end
{%- endmacro %}
