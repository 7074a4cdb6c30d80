"""What is not a plain file on a disk is copied to scratch, once: only the days and the columns that are needed.

From there on, one reader and one set of rules serve every store and both engines.
"""

import shutil
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rankwh.engines import Engine
from rankwh.inputs.files import Entry
from rankwh.inputs.lakes import Delta, Iceberg, day_filter
from rankwh.inputs.layout import column_key
from rankwh.inputs.stores import Store, changed_message, is_address, reaching, require
from rankwh.package.days import Span
from rankwh.results.errors import InputError

_AT_ONCE = 4
_BLOCK_BYTES = 2**23
_SMALL_BYTES = 2**16  # A reader asks for this much of a Parquet file's end in any case.


@dataclass(frozen=True)
class Need:
    columns: Collection[str] | None = None  # None stands for all
    days: Span | None = None
    time: str | None = None  # the column that dates a row, if one does so as it is
    rows: int | None = None  # of a table, for a sample

    def among(self, names: Sequence[str]) -> list[str]:
        """At least one, so that rows can be counted."""
        keys = set(map(column_key, names if self.columns is None else self.columns))
        return [name for name in names if column_key(name) in keys] or list(names[:1])


def fetch(engine: Engine, entries: Sequence[Entry], need: Need | None = None) -> list[Path]:
    """A file on this machine for each entry."""
    paths = [Path(entry.place) for entry in entries]
    away = [n for n, entry in enumerate(entries) if entry.table or is_address(entry.place)]
    for n in away:
        paths[n] = engine.scratch_file(".fetched")

    def copy(n: int) -> None:
        (_copy_table if entries[n].table else _copy_file)(entries[n], paths[n], need or Need())

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(copy, away))
    return paths


def _copy_file(entry: Entry, target: Path, need: Need) -> None:
    store = Store(entry.place)
    with reaching(store.name), store.fs.open(entry.place, cache_type="none") as stream:
        size = getattr(stream, "size", None) or 0
        if need.columns is not None and size > _SMALL_BYTES and stream.read(4) == b"PAR1":
            version = store.fs.ukey(entry.place)
            # If this fails, the whole file tells a damaged one from a lost connection.
            with suppress(OSError, ValueError, NotImplementedError):
                _copy_columns(stream, target, need)
                if store.fs.ukey(entry.place) == version:
                    return
            if store.fs.ukey(entry.place) != version:
                raise InputError(changed_message([entry.name]))
        if stream.tell():
            stream.seek(0)
        with target.open("wb") as copy:
            shutil.copyfileobj(stream, copy, _BLOCK_BYTES)
        if target.stat().st_size < size:
            raise ConnectionError


def _copy_columns(stream: IO[bytes], target: Path, need: Need) -> None:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(stream, coerce_int96_timestamp_unit="us", pre_buffer=False)
    # Only its type tells that an INT96 time is in UTC, and a writer gives that type to all times or to none.
    has_int96 = any(column.physical_type == "INT96" for column in file.schema)
    if has_int96 and any(column.logical_type.type == "TIMESTAMP" for column in file.schema):
        raise NotImplementedError
    names = file.schema_arrow.names
    wanted = need.among(names)
    schema = pyarrow.schema([file.schema_arrow.field(name) for name in wanted])
    _write(file.iter_batches(columns=wanted), schema, names, target, use_deprecated_int96_timestamps=has_int96)


def _copy_table(entry: Entry, target: Path, need: Need) -> None:
    module, extra, opened = (
        ("deltalake", "delta", Delta) if entry.table == "Delta" else ("pyiceberg", "iceberg", Iceberg)
    )
    require(module, extra, f"the {entry.table} table {entry.name}")
    with reaching(entry.name):
        table = opened(entry)
        names = table.schema.names
        days = day_filter(table, need.days, need.time) if need.days else None
        reader = table.scan(need.among(names), days)
        _write(reader, reader.schema, names, target, need.rows)


def _write(
    batches: Iterable[Any], schema: Any, names: Sequence[str], target: Path, most: int | None = None, **options: bool
) -> None:
    """The columns that were not fetched are written empty, as messages and checks ask what else a file has."""
    import pyarrow.parquet

    others = [pyarrow.field(name, pyarrow.bool_()) for name in names if name not in schema.names]
    whole, rows = pyarrow.schema([*schema, *others]), 0
    with pyarrow.parquet.ParquetWriter(target, whole, store_schema=False, **options) as writer:
        for batch in batches:
            empty = [pyarrow.nulls(len(batch), each.type) for each in others]
            writer.write_batch(pyarrow.record_batch([*batch.select(schema.names).columns, *empty], schema=whole))
            rows += len(batch)
            if most and rows >= most:
                break
