{# PostgreSQL. It has no cast that takes both a condition and a number, so `number` goes by way of text.
   It takes a filter on days to leave one row, and then joins by nested loops, in quadratic time. Turning those off
   inflates its costs, which would make it compile each query. It also needs statistics on each new table. #}
{% macro postgres_dialect() %}
{{ return(dict(
    rankwh.duckdb_dialect(),
    double='cast($1 as double precision)',
    number="cast(replace(replace(cast($1 as text), 'true', '1'), 'false', '0') as double precision)",
    infinity="cast('Infinity' as double precision)",

    escaped_literal="E'$1'",
    bytewise='$1 collate "C"',
    trim='btrim($1, $2)',
    composed='case when octet_length($1) = length($1) then $1 else normalize($1) end',
    may_have_spaces=none,
    sha256="encode(sha256(convert_to($1, 'UTF8')), 'hex')",
    hash="hashtextextended(concat_ws(' ', $1), 0)",

    epoch_seconds='cast(extract(epoch from $1) as double precision)',
    type_of='cast(pg_typeof($1) as text)',
    from_instant="timezone('UTC', $1)",
    to_local="timezone($2, timezone('UTC', $1))",
    from_local="timezone('UTC', timezone($2, $1))",

    quotient='($1 / $2)',
    bit_count='bit_count(cast($1 as bit(64)))',
    each_up_to='select *, generate_series(1, $2) as $3 from $1',

    stores_results=true,
    before_building='set local enable_nestloop = off; set local jit = off',
    after_building='analyze $1'
)) }}
{% endmacro %}
