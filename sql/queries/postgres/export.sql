{# For DuckDB: a folder of CSV files. Every value is quoted, so that only null is a bare, empty field. #}
copy ({{ select }}) to {{ rankwh.literal(folder) }} (
    format csv, header false, force_quote *, file_size_bytes {{ piece_bytes }}
)
