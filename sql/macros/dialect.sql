{# How the models and measures reach SQL that engines spell differently. The spellings are in dialects/,
   one macro for each engine, and no other file of the package asks which engine it is on. #}

{# The engine's spellings. A project adds or changes a dialect with a macro such as redshift__rankwh_dialect. #}
{% macro dialect() %}
{{ return(adapter.dispatch('rankwh_dialect', 'rankwh')()) }}
{% endmacro %}


{# Ours go by the adapter's exact name, as dispatch would hand PostgreSQL's to any adapter that is built on dbt-postgres.
   An engine may take another's SQL without complaint, and give other values for some of it. #}
{% macro default__rankwh_dialect() %}
{% set names = ['duckdb', 'postgres', 'spark', 'databricks', 'trino', 'athena', 'bigquery', 'snowflake'] %}
{% set name = rankwh.variable('dialect', target.type) %}
{% if name not in names and execute %}
    {{ exceptions.raise_compiler_error(
        "rankwh has no SQL for '" ~ name ~ "'. Its dialects are " ~ names | join(', ') ~ '. To add one, write a macro '
        ~ target.type ~ "__rankwh_dialect in your project, as \"Adding a dialect\" in rankwh's docs/dbt.md shows. "
        ~ 'Then check it with: dbt run-operation rankwh.self_test') }}
{% endif %}
{{ return(rankwh[(name if name in names else 'duckdb') ~ '_dialect']()) }}
{% endmacro %}


{# One spelling, with the `values` in the places of $1, $2 and $3. #}
{% macro spell(name, values=[]) -%}
{%- set parts = rankwh.dialect()[name].split('$') -%}
{{ parts[0] }}{% for part in parts[1:] %}{{ values[part[0] | int - 1] ~ part[1:] if part[:1] in ['1', '2', '3'] else '$' ~ part }}{% endfor %}
{%- endmacro %}


{# dbt.type_float() will not do: it has 32 bits on DuckDB. #}
{% macro double(value) -%}
{{ rankwh.spell('double', [value]) }}
{%- endmacro %}


{# A double from a value that may be a condition, for which true is 1. #}
{% macro number(value) -%}
{{ rankwh.spell('number', [value]) }}
{%- endmacro %}


{% macro text(value) -%}
{{ rankwh.spell('text', [value]) }}
{%- endmacro %}


{% macro timestamp(value) -%}
{{ rankwh.spell('timestamp', [value]) }}
{%- endmacro %}


{# Line breaks are spelled out, or indenting the SQL around them would change the text. #}
{% macro literal(value) -%}
{%- set dialect, text = rankwh.dialect(), value | string -%}
{%- set breaks = modules.re.search('[\n-\r\u001c-\u001e\u0085\u2028\u2029]', text) -%}
{%- if not dialect.plain_literals or (breaks and dialect.escaped_literal) -%}
{%- set escaped = text | replace("\\", "\\\\") | replace("'", "\\'") -%}
{{ rankwh.spell('escaped_literal', [rankwh.spell_breaks(escaped, true) if breaks else escaped]) }}
{%- elif breaks -%}
('{{ rankwh.spell_breaks(text | replace("'", "''"), false) }}')
{%- else -%}
'{{ text | replace("'", "''") }}'
{%- endif -%}
{%- endmacro %}


{% macro spell_breaks(text, as_escapes) %}
{% set breaks = {
    '000a': '\u000a', '000b': '\u000b', '000c': '\u000c', '000d': '\u000d', '001c': '\u001c',
    '001d': '\u001d', '001e': '\u001e', '0085': '\u0085', '2028': '\u2028', '2029': '\u2029'
} %}
{% set spelled = namespace(text=text) %}
{% for digits, character in breaks.items() %}
    {% set spelled.text = spelled.text | replace(character, '\\u' ~ digits if as_escapes else "' || chr(" ~ digits | int(base=16) ~ ") || '") %}
{% endfor %}
{{ return(spelled.text) }}
{% endmacro %}


{% macro identifier(name) -%}
{%- set dialect = rankwh.dialect() -%}
{%- set quote = dialect.quote -%}
{{ quote }}{{ (name | upper if dialect.upper_case_names else name) | replace(quote, quote ~ quote) }}{{ quote }}
{%- endmacro %}


{# The text without any match of a regular expression. #}
{% macro without(text, pattern) -%}
{{ rankwh.spell('without', [text, rankwh.literal(pattern)]) }}
{%- endmacro %}


{# Text that sorts by its bytes, whatever the database's collation. #}
{% macro bytewise(value) -%}
{{ rankwh.spell('bytewise', [value]) }}
{%- endmacro %}


{# Both digests are in lower-case hexadecimal. #}
{% macro md5(text) -%}
{{ rankwh.spell('md5', [text]) }}
{%- endmacro %}


{% macro sha256(text) -%}
{{ rankwh.spell('sha256', [text]) }}
{%- endmacro %}


{# 64 bits that depend on some values alone, and are never null. Engines need not agree on them. #}
{% macro hash_of(values) -%}
{{ rankwh.spell('hash', [values | join(', ')]) }}
{%- endmacro %}


{# A length of time, to add to a timestamp or to take from one. #}
{% macro hours(amount) -%}
{{ rankwh.spell('seconds', [(amount * 3600) | round | int]) }}
{%- endmacro %}


{# The date so many days later or, for a negative number, earlier. #}
{% macro add_days(day, days) -%}
{{ rankwh.spell('days_after' if days > 0 else 'days_before', [day, days | abs]) if days else day }}
{%- endmacro %}


{% macro epoch_seconds(ts) -%}
{{ rankwh.spell('epoch_seconds', [ts]) }}
{%- endmacro %}


{# The calendar day in a time zone, by default the configured one. #}
{% macro local_day(ts, zone=none) -%}
{%- set zone = zone or rankwh.setting('timezone') -%}
cast({{ ts if zone == 'UTC' else rankwh.spell('to_local', [ts, rankwh.literal(zone)]) }} as date)
{%- endmacro %}


{# A time in UTC, from an 'instant' or from a 'local time' in a zone, by default the configured one.
   When the clocks go back, an hour comes twice; a local time is taken for the second. #}
{% macro in_utc(ts, kind, zone=none) -%}
{%- set zone, plain = rankwh.literal(zone or rankwh.setting('timezone')), rankwh.timestamp(ts) -%}
{%- if kind == 'instant' -%}
{{ rankwh.spell('from_instant', [rankwh.spell('instant', [ts])]) }}
{%- elif zone == "'UTC'" -%}
{{ plain }}
{%- elif rankwh.dialect().takes_first_hour -%}
{%- set first = rankwh.spell('from_local', [plain, zone]) -%}
{%- set second = first ~ ' + ' ~ rankwh.hours(1) -%}
case when {{ rankwh.spell('to_local', [second, zone]) }} = {{ plain }} then {{ second }} else {{ first }} end
{%- else -%}
{{ rankwh.spell('from_local', [plain, zone]) }}
{%- endif -%}
{%- endmacro %}


{# Of two integers, with the remainder dropped. #}
{% macro quotient(dividend, divisor) -%}
{{ rankwh.spell('quotient', [dividend, divisor]) }}
{%- endmacro %}


{# The greater of two values, or the one that is not null. On some engines, greatest() is null if either is. #}
{% macro greater(one, other) -%}
{{ rankwh.spell('greatest', [one, other]) }}
{%- endmacro %}


{# Only a finite number less itself is 0. A comparison would not do: engines order NaN differently, and DuckDB
   answers one from a Parquet file's least and greatest values, from which Arrow leaves NaN out. #}
{% macro is_finite(value) -%}
{{ value }} - {{ value }} = 0
{%- endmacro %}


{% macro is_nan(value) -%}
(not {{ rankwh.is_finite(value) }} and abs({{ value }}) <> {{ rankwh.spell('infinity') }})
{%- endmacro %}


{# Whether a condition holds for any row: an aggregate. #}
{% macro any_row(condition) -%}
{{ rankwh.spell('any', [condition]) }}
{%- endmacro %}


{# A set of numbers from 0 to 62, as bits. The first two are aggregates: the set of a group's numbers, and the union of its sets. #}
{% macro bits_of(number) -%}
{{ rankwh.spell('bits_of', [number]) }}
{%- endmacro %}


{% macro all_bits(bits) -%}
{{ rankwh.spell('all_bits', [bits]) }}
{%- endmacro %}


{% macro bit_count(bits) -%}
{{ rankwh.spell('bit_count', [bits]) }}
{%- endmacro %}


{# The first column of a model that is a table: a different integer for each row.
   Numbering takes DuckDB off all threads but one, so there the runner adds the key that the model's
   config names. #}
{% macro row_key(name) -%}
{%- if not rankwh.variable('adds_row_keys', false) -%}
{{ rankwh.spell('row_key') }} as {{ name }},
{%- endif -%}
{%- endmacro %}


{# A select that repeats each row of a CTE, with a column `name` that counts from 1 to the row's `last`. #}
{% macro each_up_to(rows, last, name) -%}
{{ rankwh.spell('each_up_to', [rows, last, name]) }}
{%- endmacro %}


{# An aggregate over rows with a column `fault`. It is 0 if there is none, and otherwise stops the query and quotes one. #}
{% macro stop_on_fault() -%}
{{ rankwh.spell('stop', ["'rankwh: ' || min(fault)"]) }}
{%- endmacro %}
