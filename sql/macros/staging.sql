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


{# Text that is copied from a page may have no-break spaces. They become plain, and the spaces around it are dropped.
   An accent that was saved apart from its letter, as macOS does, is joined to it. #}
{% macro plain_text(text) -%}
{%- set spaces = "' \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000'" -%}
{{ rankwh.spell('trim', ['replace(' ~ rankwh.spell('composed', [text]) ~ ", '\u00a0', ' ')", spaces]) }}
{%- endmacro %}


{# What the text of an id or a name means, wherever it comes from: its plain text, or null for a missing value. #}
{% macro clean_text(text, type) -%}
{%- set plain = rankwh.plain_text(text) -%}
{%- set missing = rankwh.missing_words(type) -%}
case
    {%- if rankwh.dialect().may_have_spaces %}
    when not ({{ text }} in ({{ missing }}) or {{ rankwh.spell('may_have_spaces', [text]) }}) then {{ text }}
    {%- endif %}
    when {{ plain }} not in ({{ missing }}) then {{ plain }}
end
{%- endmacro %}


{# The like, of a database's column of any type. If its `sql_type` is not known, it is taken for text.
   A float that is whole reads as an integer does; from 2^53 up it could stand for several, and stays a float. #}
{% macro clean_column(column, type='name', sql_type='') -%}
{%- set text = rankwh.text(column) -%}
{%- if rankwh.kind_of_type(sql_type) == 'whole' -%}
{{ text }}
{%- elif rankwh.is_fraction(sql_type) -%}
case
    when not {{ rankwh.is_finite(column) }} then null
    when {{ column }} = floor({{ column }}) and abs({{ column }}) < {{ 2 ** 53 }} then {{ rankwh.text('cast(' ~ column ~ ' as bigint)') }}
    else {{ text }}
end
{%- else -%}
{{ rankwh.clean_text(text, type) }}
{%- endif -%}
{%- endmacro %}


{# An input's column of ids or names, or null if it has none. The runner's reader has cleaned it already. #}
{% macro text_column(input, column, type='name') -%}
{%- set types = rankwh.input_types(input) -%}
{%- if column != 'null' and types -%}
{{ rankwh.clean_column(column, type, types.get(column | trim('"`') | lower, '')) }}
{%- else -%}
{{ rankwh.text(column) }}
{%- endif -%}
{%- endmacro %}


{# An attribute keeps its type. If that is text, it is read as other text is. #}
{% macro attribute_column(input, name) -%}
{%- set is_text = rankwh.kind_of_type(rankwh.input_types(input).get(name | lower, '')) == 'text' -%}
{{ rankwh.text_column(input, rankwh.identifier(name)) if is_text else rankwh.identifier(name) }}
{%- endmacro %}


{# An attribute's `value` as text, as the runner spells it on every engine: a whole number is 1, or 1.0 if the formula
   reads it, since the runner then holds it as a fraction. #}
{% macro attribute_text(name, value) -%}
{%- set type = rankwh.input_types('impressions').get(name | lower) or rankwh.input_types('items').get(name | lower, '') -%}
{%- if rankwh.kind_of_type(type) != 'whole' and not rankwh.is_fraction(type) -%}
{{ rankwh.text(value) }}
{%- elif rankwh.formula_reads(name) -%}
{{ rankwh.clean_column(value, 'name', type) }} || case when {{ value }} = floor({{ value }}) then '.0' else '' end
{%- else -%}
{{ rankwh.clean_column(value, 'name', type) }}
{%- endif -%}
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


{# A log's device id. The ids that stand for no user stand for no device either. #}
{% macro known_device(input, device_id) -%}
{{ 'case when not ' ~ rankwh.is_anonymous(device_id) ~ ' then ' ~ device_id ~ ' end' if rankwh.has_column(input, 'device_id') else device_id }}
{%- endmacro %}


{# A log's optional column of ids or names. #}
{% macro optional_text(input, name, type='name') -%}
{{ rankwh.text_column(input, rankwh.optional(input, name), type) }}
{%- endmacro %}


{# An amount of money, at the rate that `currencies` gives its row's `code`. Without a rate, it stays as it is. #}
{% macro converted(amount, code) -%}
{%- set rates = rankwh.setting('currencies') -%}
{{ amount }}
{%- for name, rate in rates.items() -%}
{{ ' * case ' ~ code if loop.first }} when {{ rankwh.literal(name | upper) }} then {{ rankwh.double(rankwh.literal(rate | string)) }}
{%- endfor -%}
{{ ' else 1 end' if rates }}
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
