{# BigQuery. Its `timestamp` is an instant, and a time without a zone is a `datetime`. A cast cannot name a scale, nor
   make a fraction of a condition. dbt-bigquery has no strategy `append`, but a merge without a key appends. #}
{% macro bigquery_dialect() %}
{{ return(dict(
    rankwh.duckdb_dialect(),
    double='cast($1 as float64)',
    number="cast(replace(replace(cast($1 as string), 'true', '1'), 'false', '0') as float64)",
    decimal='round(cast($1 as bignumeric), 12)',
    text='cast($1 as string)',
    timestamp='cast($1 as datetime)',
    instant='cast($1 as timestamp)',
    infinity="cast('inf' as float64)",

    quote='`',
    plain_literals=false,
    escaped_literal="'$1'",
    trim='trim($1, $2)',
    composed='normalize($1)',
    may_have_spaces=none,
    without="regexp_replace($1, $2, '')",
    md5='to_hex(md5($1))',
    sha256='to_hex(sha256($1))',
    hash='farm_fingerprint(to_json_string(($1)))',

    seconds='interval $1 second',
    epoch_seconds="(datetime_diff(cast($1 as datetime), datetime '1970-01-01', microsecond) / 1000000)",
    instant_types='^timestamp$',
    from_instant="datetime($1, 'UTC')",
    to_local="datetime(timestamp($1, 'UTC'), $2)",
    from_local="datetime(timestamp($1, $2), 'UTC')",
    takes_first_hour=true,

    quotient='div($1, $2)',
    greatest='coalesce(greatest($1, $2), $1, $2)',
    any='logical_or($1)',
    running_count='count(*)',
    each_up_to='select * from $1 cross join unnest(generate_array(1, $2)) as $3',
    stop='if($1 is null, 0, error($1))',

    daily_config={'incremental_strategy': 'merge', 'partition_by': {'field': 'dt', 'data_type': 'date'}}
)) }}
{% endmacro %}
