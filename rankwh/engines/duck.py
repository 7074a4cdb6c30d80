"""DuckDB, in memory, spilling to a scratch folder."""

import glob
import itertools
import re
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from rankwh.engines import idle
from rankwh.engines.base import Engine, EngineError, Kind
from rankwh.results.errors import InputError
from rankwh.results.rows import Rows

# It moves try_cast into the CSV reader, which then throws or drops the row.
_UNSAFE_OPTIMIZER = "type_pushdown"
_JOIN_OPTIMIZERS = "join_order,build_side_probe_side,partial_aggregate_pushdown"
# In most daily tables, trying for a dictionary of ids or scores is wasted time. In the lists, which have zstd,
# a request's id repeats, and its dictionary lets a reader find one list without unpacking the others.
_DAY_OPTIONS = {"snappy": "dictionary_size_limit 2048", "zstd": "compression_level 1, dictionary_size_limit 16384"}
_KINDS: list[tuple[str, Kind]] = [
    (r".*\]", "list"),
    (r"VARCHAR|JSON|ENUM.*", "text"),
    (r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DECIMAL\(\d+, ?0\)", "integer"),
    (r"FLOAT|DOUBLE|DECIMAL.*", "fraction"),
    (r"BOOLEAN", "boolean"),
    (r"TIMESTAMP.*WITH TIME ZONE|TIMESTAMPTZ.*", "instant"),
    (r"TIMESTAMP.*|DATE", "local time"),
]

_open_engines: "weakref.WeakValueDictionary[int, DuckDB]" = weakref.WeakValueDictionary()


def interrupt_all() -> None:
    """End the statements that are running, in whichever thread."""
    for reference in _open_engines.valuerefs():
        if engine := reference():
            with suppress(duckdb.Error):  # It has just been closed.
                engine.connection.interrupt()


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_list(files: Iterable[Path | str]) -> str:
    """Paths as a SQL list. DuckDB takes every path for a glob."""
    return "[" + ", ".join(literal(glob.escape(str(file))) for file in files) + "]"


def parquet(files: Iterable[Path]) -> str:
    """Files whose columns may differ. Nothing is read from their paths, where `dt=` would be a column."""
    return f"read_parquet({file_list(files)}, union_by_name = true, hive_partitioning = false)"


class DuckDB(Engine):
    dialect = "duckdb"
    kind_patterns = _KINDS

    def __init__(self, scratch: Path, *, timezone: str = "UTC", memory_limit: str | None = None) -> None:
        self.scratch = scratch
        self._stored_as: dict[str, str] = {}
        self._numbers = itertools.count(1)
        self._is_joining_as_written = False
        self._database = idle.take()
        self.connection = self._database.cursor()
        _open_engines[id(self)] = self
        # Another engine may have had the database, so every setting that one changes is set or reset here.
        self.execute(f"""
            attach ':memory:' as work; use work;
            set temp_directory = {literal(scratch / "spill")};
            {f"set memory_limit = {literal(memory_limit)}" if memory_limit else "reset memory_limit"};
            set TimeZone = {literal(timezone)};
            set disabled_optimizers = '{_UNSAFE_OPTIMIZER}';
            set preserve_insertion_order = false;
            set enable_progress_bar = false;
            reset threads; reset parquet_metadata_cache; reset fsync_mode; reset file_search_path""")

    @property
    def local(self) -> "DuckDB":
        return self

    def execute(self, sql: str) -> list[tuple[Any, ...]]:
        with _translated():
            return list(self.connection.execute(sql).fetchall())

    @contextmanager
    def batches(self, sql: str, rows: int) -> Iterator[Any]:
        """A query's rows as an Arrow reader, so many at a time."""
        with _translated(), self.connection.sql(sql).to_arrow_reader(rows) as reader:
            try:
                yield reader
            except OSError as error:  # The reader passes on DuckDB's errors as these.
                raise duckdb.Error(error) from error

    def rows(self, sql: str) -> Rows:
        records = self.execute(sql)
        columns: list[str] = []
        for name, *_ in self.connection.description or []:
            spellings = itertools.chain([name], (f"{name}_{nth}" for nth in itertools.count(1)))
            columns.append(next(spelling for spelling in spellings if spelling not in columns))
        return Rows((dict(zip(columns, record, strict=True)) for record in records), columns)

    def types(self, sql: str) -> dict[str, str]:
        return {name: type_ for name, type_, *_ in self.execute(f"describe {sql}")}

    def view(self, name: str, sql: str) -> None:
        self.execute(f"create or replace view {name} as {sql}")

    def table(self, name: str, sql: str, row_key: str | None = None) -> None:
        if row_key:
            [(rows,)] = self.execute(f"create or replace table {name}_rows as {sql}")
            narrowest = "integer" if rows < 2**31 else "bigint"
            self.view(name, f"select rowid::{narrowest} as {row_key}, * from {name}_rows")
            self._stored_as[name] = f"{name}_rows"
        else:
            self.execute(f"create or replace table {name} as {sql}")

    def spool(self, name: str, sql: str) -> None:
        file = self.scratch_file(".parquet")
        self.copy(sql, file)
        self.read_parquet(name, [file])

    def drop(self, name: str) -> None:
        self.execute(f"drop table if exists {self._stored_as.get(name, name)}")

    def publish(self, name: str, sql: str, folders: Mapping[date, Path], compression: str) -> None:
        self.write_days(sql, folders, compression)
        self.read_parquet(name, [file for folder in folders.values() for file in folder.glob("*.parquet")])

    def write_days(self, sql: str, folders: Mapping[date, Path], compression: str = "snappy") -> None:
        """Write each day's rows, by `dt`, as a Parquet file in a new folder."""
        source = f"({sql})"
        if len(folders) > 1:
            source = "days_to_write"
            self.table(source, sql)
        for day, folder in folders.items():
            folder.mkdir(parents=True)
            rows = f"select * from {source} where dt = date '{day}'"
            self.copy(rows, folder / "data.parquet", f", compression {compression}, {_DAY_OPTIONS[compression]}")
        self.drop("days_to_write")

    def read_parquet(self, name: str, files: Sequence[Path]) -> None:
        self.view(name, f"select * from {parquet(files)}")

    def from_local(self, sql: str) -> str:
        return sql

    def scan_parquet(self, names: Mapping[Path, str]) -> str:
        shown = ", ".join(map(literal, names.values()))
        return f"""select *, [{shown}][file_index::bigint + 1] as rankwh_file, file_row_number as rankwh_row
            from read_parquet({file_list(names)}, hive_partitioning = false, maximum_files_for_stats = {len(names)})"""

    def scan_query(self, sql: str, name: str, folder: Path) -> str:
        file = self.scratch_file(".parquet")
        self.execute(f"set file_search_path = {literal(folder)}; set preserve_insertion_order = true")
        self.copy(f"\n{sql}\n", file)
        self.execute("reset file_search_path; set preserve_insertion_order = false")
        return self.scan_parquet({file: name})

    @contextmanager
    def joins_as_written(self) -> Iterator[None]:
        if self._is_joining_as_written:
            yield
            return
        self.execute(f"set disabled_optimizers = '{_UNSAFE_OPTIMIZER},{_JOIN_OPTIMIZERS}'")
        self._is_joining_as_written = True
        try:
            yield
        finally:
            self._is_joining_as_written = False
            self.execute(f"set disabled_optimizers = '{_UNSAFE_OPTIMIZER}'")

    def copy(self, sql: str, file: Path, options: str = "") -> int:
        """Write a query's rows as Parquet, and count them."""
        return int(self.execute(f"copy ({sql}) to {literal(file)} (format parquet{options})")[0][0])

    def scratch_file(self, suffix: str) -> Path:
        return self.scratch / f"{next(self._numbers)}{suffix}"

    def close(self) -> None:
        if _open_engines.pop(id(self), None):
            self.connection.close()
            idle.give_back(self._database)


@contextmanager
def scratch_engine(memory_limit: str | None = None) -> Iterator[DuckDB]:
    """An engine with a temporary folder of its own."""
    with TemporaryDirectory(prefix="rankwh-") as scratch, DuckDB(Path(scratch), memory_limit=memory_limit) as engine:
        yield engine


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise InputError(
            f"{_gist(error)}\nRaise memory_limit in the settings, or free disk space for spilling."
        ) from error
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        if re.search(r"Could not write|No space left|Failed to write|quota exceeded", str(error)):
            raise InputError(f"{_unwritten(error)}\nFree some disk space, then run again.") from error
        raise EngineError(_gist(error)) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def _unwritten(error: Exception) -> str:
    """The file and the cause, which DuckDB wraps in JSON if it wrote in the background."""
    found = re.search(r'file \\?"(.*?)\\?": ([^"\n]+)', str(error))
    return f"cannot write {found[1]}: {found[2]}." if found else "cannot write a file: the disk is full."


def _gist(error: Exception) -> str:
    """DuckDB's message without the SQL and the advice that follow it."""
    first = re.split(r"\n\s*\n|\nLINE \d|\n\s*Candidate functions|\nPossible ", str(error))[0]
    return " ".join(re.sub(r"^[\w ]+ Error: ", "", first).split())[:400]
