{# Trino. A plain `timestamp` has three digits, and a cast to it would round 23:59:59.9996 into the next day.
   to_unixtime() would read a time without a zone in the session's. A sequence has at most 10,000 numbers. #}
{% macro trino_dialect() %}
{{ return(dict(
    rankwh.duckdb_dialect(),
    text='cast($1 as varchar)',
    timestamp='cast($1 as timestamp(6))',
    instant='cast($1 as timestamp(6) with time zone)',
    infinity='infinity()',

    trim='trim($1, $2)',
    composed='normalize($1)',
    may_have_spaces=none,
    without="regexp_replace($1, $2, '')",
    md5='lower(to_hex(md5(to_utf8($1))))',
    sha256='lower(to_hex(sha256(to_utf8($1))))',
    hash="from_big_endian_64(xxhash64(to_utf8(concat_ws(' ', $1))))",

    days_after="date_add('day', $2, $1)",
    days_before="date_add('day', -$2, $1)",
    epoch_seconds="to_unixtime(if(typeof($1) like '%zone', $1, with_timezone(cast($1 as timestamp(6)), 'UTC')))",
    from_instant="cast(at_timezone($1, 'UTC') as timestamp(6))",
    to_local="cast(at_timezone(with_timezone($1, 'UTC'), $2) as timestamp(6))",
    from_local="cast(at_timezone(with_timezone($1, $2), 'UTC') as timestamp(6))",
    takes_first_hour=true,

    quotient='($1 / $2)',
    greatest='coalesce(greatest($1, $2), $1, $2)',
    bits_of='bitwise_or_agg(bitwise_left_shift(cast(1 as bigint), cast($1 as integer)))',
    all_bits='bitwise_or_agg($1)',
    bit_count='bit_count($1, 64)',
    running_count='count(*)',
    each_up_to='select $1.*, $3 from $1'
        ~ ' cross join unnest(sequence(1, $2, 10000)) as starts (start)'
        ~ ' cross join unnest(sequence(start, least(start + 9999, $2))) as numbers ($3)',
    stop='if($1 is null, 0, fail($1))'
)) }}
{% endmacro %}


{# Athena's views cannot hold a time with six digits, so every model is a table. dbt-athena would make Hive tables,
   which have the same limit, and from which no rows can be deleted. #}
{% macro athena_dialect() %}
{{ return(dict(rankwh.trino_dialect(), model_config={'materialized': 'table', 'table_type': 'iceberg'})) }}
{% endmacro %}
