{# DuckDB's SQL. This is the full list of what engines spell differently; the other dialects start from it.
   $1, $2 and $3 stand for SQL expressions. Inside the models, a timestamp is in UTC and has no zone. #}
{% macro duckdb_dialect() %}
{% set spellings = {
    'double': 'cast($1 as double)',
    'number': 'cast($1 as double)',
    'decimal': 'cast($1 as decimal(38, 12))',
    'text': 'cast($1 as text)',
    'timestamp': 'cast($1 as timestamp)',
    'instant': 'cast($1 as timestamptz)',
    'infinity': "cast('Infinity' as double)"
} %}

{# `escaped_literal` is a literal in which a backslash escapes. If `plain_literals` is false, they all are.
   `trim` takes the characters $2 off both ends of $1. They are the kinds of space, which DuckDB knows.
   `composed` is $1 in Unicode's form NFC, or $1 itself on an engine that has no such function.
   `may_have_spaces` is false only if the text $1 needs neither. It is none where such a test would save no time. #}
{% do spellings.update({
    'quote': '"',
    'upper_case_names': false,
    'plain_literals': true,
    'escaped_literal': none,
    'bytewise': '$1',
    'trim': 'trim($1)',
    'composed': 'nfc_normalize($1)',
    'may_have_spaces': "strlen($1) <> length($1) or $1 < '!' or suffix($1, ' ')",
    'without': "regexp_replace($1, $2, '', 'g')",
    'md5': 'md5($1)',
    'sha256': 'sha256($1)',
    'hash': 'hash($1)'
}) %}

{# `instant_types` is a regular expression for the types that hold an instant, as `type_of` names them, in lower case.
   In a zone $2, `to_local` and `from_local` convert from and to UTC.
   When the clocks go back, an hour comes twice; `takes_first_hour` is true if `from_local` may take the first. #}
{% do spellings.update({
    'seconds': "interval '$1' second",
    'days_after': '$1 + $2',
    'days_before': '$1 - $2',
    'epoch_seconds': 'cast(extract(epoch from $1) as double)',
    'type_of': 'typeof($1)',
    'instant_types': 'with time zone',
    'from_instant': 'make_timestamp(epoch_us($1))',
    'to_local': 'timezone($2, make_timestamptz(epoch_us($1)))',
    'from_local': 'make_timestamp(epoch_us(timezone($2, $1)))',
    'takes_first_hour': false
}) %}

{# `stop` is 0 if the text $1 is null, and otherwise an error that quotes it. A fault is no integer, so a cast will do. #}
{% do spellings.update({
    'quotient': '($1 // $2)',
    'greatest': 'greatest($1, $2)',
    'any': 'bool_or($1)',
    'bits_of': 'bit_or(cast(1 as bigint) << $1)',
    'all_bits': 'bit_or($1)',
    'bit_count': 'bit_count($1)',
    'running_count': 'row_number()',
    'row_key': 'row_number() over ()',
    'each_up_to': 'select *, unnest(generate_series(1, $2)) as $3 from $1',
    'stop': "cast(coalesce($1, '0') as integer)"
}) %}

{# These matter only under dbt: the config of every model and of a daily table, whether rows can be deleted from
   one, and statements to run before and after a table $1 is built. `stores_results` is true if `evaluate`
   had better keep its typed results than type them for each step. #}
{% do spellings.update({
    'model_config': {},
    'daily_config': {'incremental_strategy': 'append'},
    'deletes_rows': true,
    'stores_results': false,
    'before_building': '',
    'after_building': ''
}) %}

{{ return(spellings) }}
{% endmacro %}
