{# Everything that DuckDB, PostgreSQL and Spark spell differently.
   No other file reads target.type. Timestamps are UTC, without a zone. #}

{# Another engine would take DuckDB's SQL without complaint, and give other values for some of it. #}
{% macro dialect() %}
{% set dialects = {'duckdb': 'duckdb', 'postgres': 'postgres', 'spark': 'spark', 'databricks': 'spark'} %}
{% set chosen = rankwh.variable('dialect', dialects.get(target.type)) %}
{% if chosen not in dialects.values() and execute %}
    {{ exceptions.raise_compiler_error(
        "rankwh has no SQL for the adapter '" ~ target.type ~ "'. It has duckdb, postgres and spark. If yours speaks "
        ~ "one of those exactly, name it in the var `dialect`; otherwise add it to the package's macros/dialect.sql.") }}
{% endif %}
{{ return(chosen) }}
{% endmacro %}


{% macro is_spark() %}
{{ return(rankwh.dialect() == 'spark') }}
{% endmacro %}


{% macro is_postgres() %}
{{ return(rankwh.dialect() == 'postgres') }}
{% endmacro %}


{# dbt.type_float() will not do: it has 32 bits on DuckDB. #}
{% macro double(value) -%}
cast({{ value }} as {{ 'double precision' if rankwh.is_postgres() else 'double' }})
{%- endmacro %}


{# A number from a value that may be a condition, for which true is 1. PostgreSQL has no cast that takes both. #}
{% macro number(value) -%}
{%- if rankwh.is_postgres() -%}
{{ rankwh.double('replace(replace(' ~ rankwh.text(value) ~ ", 'true', '1'), 'false', '0')") }}
{%- else -%}
{{ rankwh.double(value) }}
{%- endif -%}
{%- endmacro %}


{% macro text(value) -%}
cast({{ value }} as {{ 'string' if rankwh.is_spark() else 'text' }})
{%- endmacro %}


{# Line breaks are spelled out, or indenting the SQL around them would change the text. #}
{% macro literal(value) -%}
{%- set breaks = rankwh.spell_breaks(value | string, '%d') != value | string -%}
{%- if rankwh.is_spark() or (breaks and rankwh.is_postgres()) -%}
{%- set escaped = value | replace("\\", "\\\\") | replace("'", "\\'") -%}
{{ 'E' if rankwh.is_postgres() }}'{{ rankwh.spell_breaks(escaped, '\\u%04x') }}'
{%- elif breaks -%}
('{{ rankwh.spell_breaks(value | replace("'", "''"), "' || chr(%d) || '") }}')
{%- else -%}
'{{ value | replace("'", "''") }}'
{%- endif -%}
{%- endmacro %}


{% macro spell_breaks(text, spelling) %}
{% set table = {} %}
{% for code in [10, 11, 12, 13, 28, 29, 30, 133, 8232, 8233] %}
    {% do table.update({code: spelling % code}) %}
{% endfor %}
{{ return(text.translate(table)) }}
{% endmacro %}


{% macro identifier(name) -%}
{%- set quote = '`' if rankwh.is_spark() else '"' -%}
{{ quote }}{{ name | replace(quote, quote ~ quote) }}{{ quote }}
{%- endmacro %}


{# The text without any match of a regular expression. #}
{% macro without(text, pattern) -%}
regexp_replace({{ text }}, {{ rankwh.literal(pattern) }}, ''{{ ", 'g'" if not rankwh.is_spark() }})
{%- endmacro %}


{# Text that sorts by its bytes, whatever the database's collation. #}
{% macro bytewise(value) -%}
{{ value }}{{ ' collate "C"' if rankwh.is_postgres() }}
{%- endmacro %}


{# The first column of a model that is a table: a different integer for each row.
   Numbering takes DuckDB off all threads but one, so there the runner adds the key that the model's
   config names. #}
{% macro row_key(name) -%}
{%- if not rankwh.variable('adds_row_keys', false) -%}
{{ 'monotonically_increasing_id()' if rankwh.is_spark() else 'row_number() over ()' }} as {{ name }},
{%- endif -%}
{%- endmacro %}


{% macro quotient(dividend, divisor) -%}
{%- set operator = 'div' if rankwh.is_spark() else '/' if rankwh.is_postgres() else '//' -%}
({{ dividend }} {{ operator }} {{ divisor }})
{%- endmacro %}


{# In a select list, this makes a row for each number from 1 to `last`. #}
{% macro one_up_to(last) -%}
{%- if rankwh.is_spark() -%}
explode(sequence(1, {{ last }}))
{%- else -%}
{{ 'generate_series(1, ' ~ last ~ ')' if rankwh.is_postgres() else 'unnest(generate_series(1, ' ~ last ~ '))' }}
{%- endif -%}
{%- endmacro %}


{# A bigint in which only this bit, from 0 to 62, is set. #}
{% macro bit(nth) -%}
{%- if rankwh.is_spark() -%}
shiftleft(cast(1 as bigint), {{ nth }})
{%- else -%}
(cast(1 as bigint) << ({{ nth }}))
{%- endif -%}
{%- endmacro %}


{% macro bit_count(bits) -%}
bit_count({{ 'cast(' ~ bits ~ ' as bit(64))' if rankwh.is_postgres() else bits }})
{%- endmacro %}


{% macro epoch_seconds(ts) -%}
{%- if rankwh.is_spark() -%}
({{ rankwh.double('unix_micros(' ~ ts ~ ')') }} / 1000000)
{%- else -%}
{{ rankwh.double('extract(epoch from ' ~ ts ~ ')') }}
{%- endif -%}
{%- endmacro %}


{# The calendar day in the configured time zone. #}
{% macro local_day(ts) -%}
{%- set zone = rankwh.setting('timezone') -%}
{%- if zone == 'UTC' -%}
cast({{ ts }} as date)
{%- elif rankwh.is_spark() -%}
cast(from_utc_timestamp({{ ts }}, {{ rankwh.literal(zone) }}) as date)
{%- elif rankwh.is_postgres() -%}
cast(({{ ts }}) at time zone 'UTC' at time zone {{ rankwh.literal(zone) }} as date)
{%- else -%}
cast(timezone({{ rankwh.literal(zone) }}, make_timestamptz(epoch_us({{ ts }}))) as date)
{%- endif -%}
{%- endmacro %}


{# A time in UTC, from an 'instant' or from a 'local time' in the configured zone.
   When the clocks go back, an hour comes twice; a local time is taken for the second. #}
{% macro in_utc(ts, kind) -%}
{%- set zone = rankwh.literal(rankwh.setting('timezone')) -%}
{%- set plain = 'cast(' ~ ts ~ ' as timestamp)' -%}
{%- if (kind == 'local time' and zone == "'UTC'") or (kind == 'instant' and rankwh.is_spark()) -%}
{{ plain }}
{%- elif rankwh.is_spark() -%}
{%- set first = 'to_utc_timestamp(' ~ plain ~ ', ' ~ zone ~ ')' -%}
{%- set second = first ~ ' + ' ~ rankwh.hours(1) -%}
case when from_utc_timestamp({{ second }}, {{ zone }}) = {{ plain }} then {{ second }} else {{ first }} end
{%- else -%}
{%- set instant = 'cast(' ~ ts ~ ' as timestamptz)' if kind == 'instant' else 'timezone(' ~ zone ~ ', ' ~ plain ~ ')' -%}
{{ "timezone('UTC', " ~ instant ~ ')' if rankwh.is_postgres() else 'make_timestamp(epoch_us(' ~ instant ~ '))' }}
{%- endif -%}
{%- endmacro %}


{# In lower-case hexadecimal. #}
{% macro sha256(text) -%}
{%- if rankwh.is_postgres() -%}
encode(sha256(convert_to({{ text }}, 'UTF8')), 'hex')
{%- else -%}
{{ 'sha2(' ~ text ~ ', 256)' if rankwh.is_spark() else 'sha256(' ~ text ~ ')' }}
{%- endif -%}
{%- endmacro %}


{# 64 bits that depend on some values alone, and are never null. Engines need not agree on them. #}
{% macro hash_of(values) -%}
{%- if rankwh.is_postgres() -%}
hashtextextended(concat_ws(' ', {{ values | join(', ') }}), 0)
{%- else -%}
{{ 'xxhash64' if rankwh.is_spark() else 'hash' }}({{ values | join(', ') }})
{%- endif -%}
{%- endmacro %}
