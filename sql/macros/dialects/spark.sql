{# Spark. Its `timestamp` is an instant, which it shows in the session's zone, so that zone must be UTC.
   dbt-spark turns ANSI mode off, and a cast that fails is then null, so `stop` cannot be one.
   Rows cannot be deleted from a Parquet table, so each day is a partition. Overwriting, unlike appending,
   also replaces the files that a dropped partition of an external table leaves behind. #}
{% macro spark_dialect() %}
{{ return(dict(
    rankwh.duckdb_dialect(),
    text='cast($1 as string)',
    instant='cast($1 as timestamp)',

    quote='`',
    plain_literals=false,
    escaped_literal="'$1'",
    trim='btrim($1, $2)',
    composed='$1',
    may_have_spaces=none,
    without="regexp_replace($1, $2, '')",
    sha256='sha2($1, 256)',
    hash='xxhash64($1)',

    epoch_seconds='(cast(unix_micros(cast($1 as timestamp)) as double) / 1000000)',
    instant_types='^timestamp(_ltz)?$',
    from_instant='$1',
    to_local='from_utc_timestamp($1, $2)',
    from_local='to_utc_timestamp($1, $2)',
    takes_first_hour=true,

    quotient='($1 div $2)',
    bits_of='bit_or(shiftleft(cast(1 as bigint), $1))',
    row_key='monotonically_increasing_id()',
    each_up_to='select *, explode(sequence(1, $2)) as $3 from $1',
    stop='case when $1 is null then 0 else raise_error($1) end',

    daily_config={'incremental_strategy': 'insert_overwrite', 'partition_by': ['dt']},
    deletes_rows=false
)) }}
{% endmacro %}


{# Databricks keeps its tables in Delta, which can delete rows. #}
{% macro databricks_dialect() %}
{{ return(dict(rankwh.spark_dialect(), daily_config={'incremental_strategy': 'append'}, deletes_rows=true)) }}
{% endmacro %}
