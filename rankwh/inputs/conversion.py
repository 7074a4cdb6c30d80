"""One text file to Parquet, all as text. DuckDB reads it if each line is one good row; else it is tidied first.

It runs on a thread, or on a Spark executor, so both engines read a file by the same rules.
"""

import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from rankwh import limits
from rankwh.engines import DuckDB, Engine, EngineError
from rankwh.engines.duck import file_list, identifier, literal
from rankwh.errors import InputError
from rankwh.inputs.discretion import discreet
from rankwh.inputs.layout import Damaged, File, Layout, column_key
from rankwh.inputs.tidy import LINE, PROBLEM, tidy_csv, tidy_json

_NO_EXTRAS = f"null::bigint as rankwh_own_line, null::text as {PROBLEM}"
_READER_BYTES = 2**27  # for each thread of a reader, whose buffers hold the longest line several times
_CSV = f"""auto_detect = false, hive_partitioning = false, quote = '"', escape = '"',
    max_line_size = {limits.LINE_BYTES}, buffer_size = {2 * limits.LINE_BYTES}"""


@dataclass(frozen=True)
class Job:
    file: File
    layout: Layout
    keys: dict[str, str]  # the wanted columns, by their key
    target: Path


# The columns that a file has. An error is returned, so that it comes back whole from another process.
Outcome = tuple[str, ...] | InputError


def convert_all(engine: Engine, jobs: Sequence[Job]) -> list[Outcome]:
    """Readers that run at once in this process share the engine's memory limit, so a low one allows fewer."""
    if not jobs:
        return []
    memory = int(engine.local.value("select parse_formatted_bytes(current_setting('memory_limit'))"))
    queues = len(jobs)
    if engine is engine.local:
        queues = max(1, min(queues, memory // _READER_BYTES))
        memory //= min(queues, os.cpu_count() or 1)
    done = engine.each(partial(_convert_each, max(memory, _READER_BYTES)), [jobs[n::queues] for n in range(queues)])
    return [done[n % queues][n // queues] for n in range(len(jobs))]


def _convert_each(memory: int, jobs: Sequence[Job]) -> list[Outcome]:
    return [_convert(job, memory) for job in jobs]


def _convert(job: Job, memory: int) -> Outcome:
    try:
        with (
            tempfile.TemporaryDirectory(dir=job.target.parent) as scratch,
            DuckDB(Path(scratch), memory_limit=f"{memory}B") as engine,
        ):
            threads = min(engine.value("select current_setting('threads')"), memory // _READER_BYTES)
            engine.execute(f"set threads = {threads}")
            engine.execute("set preserve_insertion_order = true")  # so that a row's number gives its line
            return _Conversion(engine, job).run()
    except InputError as error:
        return error


class _Conversion:
    def __init__(self, engine: DuckDB, job: Job) -> None:
        file, layout, keys = job.file, job.layout, job.keys
        self.engine, self.file, self.layout, self.target = engine, file, layout, job.target
        # Each column of the result, and the file's names for it.
        self.columns: dict[str, list[str]] = {}
        if layout.format == "csv":
            named = {index: name for index, name in enumerate(layout.columns) if column_key(name) in keys}
            self.indexes, self.columns = list(named), {name: [name] for name in named.values()}
            if len({name.lower() for name in named.values()}) < len(named):
                raise InputError(
                    f"{file.name} names a column twice: {', '.join(named.values())}. Rename or remove one."
                )
        else:
            self.columns = {name: _json_spellings(name, layout) for name in keys.values()}

    def run(self) -> tuple[str, ...]:
        if self.layout.format == "json array":
            self._copy_or_refuse(self._json(self.file.path, self.file.compression, "array"))
        elif not (self.file.is_utf8 and self._read_as_it_is()):
            self._read_tidied()
        if self.layout.format == "csv":
            return tuple(self.columns)
        return tuple(n for n in self.columns if self._count(f"{identifier(n)} is not null"))

    def _read_as_it_is(self) -> bool:
        layout, path, zipped = self.layout, self.file.path, self.file.compression
        if layout.format == "csv":
            names = [name if name in self.columns else f"unread_{i}" for i, name in enumerate(layout.columns)]
            source = f"""read_csv({file_list([path])}, {_CSV}, header = false, skip = {layout.header_line},
                delim = {literal(layout.separator)}, {_options(names, zipped)})"""
        else:
            source = self._json(path, zipped, "newline_delimited")
        with ThreadPoolExecutor(1) as pool:
            lines = pool.submit(_count_lines, self.file)
            try:
                rows = self._copy(source, _NO_EXTRAS)
            except EngineError:
                return False
            if rows != lines.result() - layout.header_line:
                return False
        if layout.format != "csv" or not self.columns:
            return True
        cells = ", ".join(identifier(name) for name in self.columns)
        first = next(iter(self.columns))
        # Empty rows, and the header again where files were joined.
        return not self._count(f"coalesce({cells}) is null or {identifier(first)} = {literal(first)}")

    def _read_tidied(self) -> None:
        copy = self.engine.scratch_file(".text")
        extras = [LINE, PROBLEM]
        if self.layout.format == "csv":
            tidy_csv(self.file, self.layout, self.indexes, copy)
            options = _options([*self.columns, *extras], zipped=None)
            source = f"read_csv({file_list([copy])}, {_CSV}, header = false, delim = ',', {options})"
        else:
            tidy_json(self.file, copy)
            source = self._json(copy, None, "newline_delimited", extras)
        self._copy_or_refuse(source, f"{LINE}::bigint as rankwh_own_line, {PROBLEM}")
        copy.unlink()

    def _json(self, path: Path, zipped: str | None, form: str, extras: Sequence[str] = ()) -> str:
        return f"""read_json({file_list([path])}, format = '{form}', records = true, hive_partitioning = false,
            case_insensitive_keys = true, {_options([*chain(*self.columns.values()), *extras], zipped)})"""

    def _copy_or_refuse(self, source: str, extras: str = _NO_EXTRAS) -> None:
        try:
            self._copy(source, extras)
        except EngineError as error:
            if self.layout.format == "json array":
                raise Damaged(f"{self.file.name} is not a whole JSON array of objects. Export it again.") from None
            raise InputError(f"cannot read {self.file.name}: {discreet(error)}") from None

    def _copy(self, source: str, extras: str) -> int:
        cells = "".join(
            f"nullif(trim(coalesce({', '.join(map(identifier, spellings))})), '') as {identifier(name)}, "
            for name, spellings in self.columns.items()
        )
        sql = f"""select {cells} {extras},
            {self.layout.header_line + 1} as rankwh_first_line from {source}"""
        return self.engine.copy(sql, self.target)

    def _count(self, condition: str) -> int:
        source = f"read_parquet({file_list([self.target])}, hive_partitioning = false)"
        return int(self.engine.execute(f"select count(*) from {source} where {condition}")[0][0])


def _json_spellings(name: str, layout: Layout) -> list[str]:
    """A key may first appear anywhere in the file, so the usual spellings are asked for beside those seen."""
    seen = [key for key in layout.columns if column_key(key) == column_key(name)]
    usual = [name.replace("_", gap) for gap in ("_", "", "-", " ")] if not name.startswith("_") else [name]
    return list({spelling.lower(): spelling for spelling in [name, *seen, *usual]}.values())


def _options(columns: Sequence[str], zipped: str | None) -> str:
    """Everything is read as text, or 007 would become 7."""
    types = ", ".join(f"{literal(name)}: 'text'" for name in columns)
    return f"columns = {{{types}}}, compression = '{zipped or 'uncompressed'}'"


def _count_lines(file: File) -> int:
    """Lines up to the last one with text. Reading to the end also checks a packed file's checksum."""
    ends = blank_ends = 0
    with file.open() as stream:
        while chunk := stream.read(2**20):
            ends += chunk.count(b"\n")
            text = chunk.rstrip(b"\r\n")
            blank_ends = chunk.count(b"\n", len(text)) + (0 if text else blank_ends)
    return ends - blank_ends + 1
