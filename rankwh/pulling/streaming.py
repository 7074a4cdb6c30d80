"""Rows that arrive through a driver, written as Parquet without holding them all."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

_ROWS_AT_ONCE = 20_000


def write_rows(rows: Iterable[Sequence[Any]], types: Mapping[str, str], file: Path) -> None:
    """`types` has DuckDB's type for each column, in the rows' order. A time without a zone is in UTC."""
    import pyarrow
    import pyarrow.parquet

    in_arrow = {
        "BOOLEAN": pyarrow.bool_(),
        "INTEGER": pyarrow.int32(),
        "BIGINT": pyarrow.int64(),
        "DOUBLE": pyarrow.float64(),
        "DATE": pyarrow.date32(),
        "TIMESTAMP": pyarrow.timestamp("us"),
        "VARCHAR": pyarrow.string(),
    }
    schema = pyarrow.schema({name: in_arrow[type_] for name, type_ in types.items()})

    def column(values: Sequence[Any], type_: str) -> Any:
        try:
            return pyarrow.array(values, in_arrow[type_])
        except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError):  # A driver may hand over a Decimal or a UUID.
            plain = {"DOUBLE": float, "VARCHAR": str}.get(type_, int)
            return pyarrow.array([None if value is None else plain(value) for value in values], in_arrow[type_])

    remaining = iter(rows)
    with pyarrow.parquet.ParquetWriter(file, schema) as parquet:
        while some := list(itertools.islice(remaining, _ROWS_AT_ONCE)):
            columns = map(column, zip(*some, strict=True), types.values())
            parquet.write_batch(pyarrow.record_batch(list(columns), schema=schema))
