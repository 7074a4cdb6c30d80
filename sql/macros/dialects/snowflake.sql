{# Snowflake, written from its manual. No test runs it, so check it with `dbt run-operation rankwh.self_test`.
   A name without quotes stands for its upper case. A condition becomes a fraction only by way of a variant,
   and `/` rounds a quotient of integers to six decimals, so `quotient` first takes the remainder away.
   Text with no collation sorts by its bytes. A date has no microseconds until `dateadd` makes a timestamp of it. #}
{% macro snowflake_dialect() %}
{{ return(dict(
    rankwh.duckdb_dialect(),
    number='to_double(to_variant($1))',
    text='cast($1 as varchar)',
    timestamp='cast($1 as timestamp_ntz)',
    instant='cast($1 as timestamp_tz)',
    infinity="cast('inf' as double)",

    upper_case_names=true,
    plain_literals=false,
    escaped_literal="'$1'",
    bytewise="collate($1, '')",
    trim='trim($1, $2)',
    composed='$1',
    may_have_spaces=none,
    without="regexp_replace($1, $2, '')",
    sha256='sha2($1, 256)',

    seconds="interval '$1 seconds'",
    days_after='dateadd(day, $2, $1)',
    days_before='dateadd(day, -$2, $1)',
    epoch_seconds='(cast(date_part(epoch_microsecond, dateadd(second, 0, $1)) as double) / 1000000)',
    type_of='system$typeof($1)',
    instant_types='^timestamp_l?tz',
    from_instant="cast(convert_timezone('UTC', $1) as timestamp_ntz)",
    to_local="convert_timezone('UTC', $2, $1)",
    from_local="convert_timezone($2, 'UTC', $1)",
    takes_first_hour=true,

    quotient='cast(($1 - mod($1, $2)) / $2 as bigint)',
    greatest='greatest_ignore_nulls($1, $2)',
    any='boolor_agg($1)',
    bits_of='bitmap_construct_agg($1)',
    all_bits='bitmap_or_agg($1)',
    bit_count='bitmap_count($1)',
    running_count='count(*)',
    row_key='row_number() over (order by seq8())',
    each_up_to='select $1.*, numbers.index + 1 as $3 from $1, lateral flatten(input => array_generate_range(0, $2)) as numbers'
)) }}
{% endmacro %}
