"""Text files to Parquet. DuckDB reads a file if each line is one good row; else it is tidied first.

Several small files are tidied into one, as starting a reader takes longer than they do.
This runs in our own process under either engine, so both read a file by the same rules.
"""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from rankwh.engines import DuckDB, Engine, EngineError
from rankwh.engines.duck import file_list, identifier, literal, parquet
from rankwh.inputs.discretion import discreet
from rankwh.inputs.layout import Damaged, File, Layout, column_key
from rankwh.inputs.tidy import FILE_NUMBER, LINE, PROBLEM, tidy_csv, tidy_json
from rankwh.package.rendering import Package
from rankwh.results import limits
from rankwh.results.errors import InputError

_READER_BYTES = 2**27  # for each thread of a reader, whose buffers hold the longest line several times
_CSV = f"""auto_detect = false, hive_partitioning = false, quote = '"', escape = '"',
    max_line_size = {limits.LINE_BYTES}, buffer_size = {limits.LINE_BYTES + 2**10}"""
# The copy lasts only for one build, so it is written for speed. It is compressed only if the file was.
_QUICKLY = ", write_bloom_filter false, dictionary_size_limit 16384"
# Exports, ours among them, put an apostrophe before text that a spreadsheet would run. It is no part of the text.
_GUARDED = r"^'+[-=+@\t\r]"

_PARSED = "rankwh_time"


@dataclass(frozen=True)
class Times:
    """A column that is parsed as it is copied, which spares the log a second copy."""

    key: str
    zone: str


@dataclass(frozen=True)
class Job:
    files: Sequence[File]  # of one layout
    layout: Layout
    keys: dict[str, str]  # the wanted columns, by their key
    spellings: frozenset[str]  # in which they were asked for
    target: Path
    times: Times | None


@dataclass(frozen=True)
class Converted:
    columns: dict[str, str]  # those that the files have, each with its column in the copy
    damaged: dict[str, str]  # what is wrong with each file that was left out, by its name
    first_line: int | None = None  # if each row is the next line; otherwise the rows have a line and a problem


# An error is returned, so that the first file's is told, whichever thread ends first.
Outcome = Converted | InputError


def convert_all(local: Engine, jobs: Sequence[Job]) -> list[Outcome]:
    """Readers that run at once share the engine's memory limit, so a low one allows fewer."""
    if not jobs:
        return []
    memory = int(local.value("select parse_formatted_bytes(current_setting('memory_limit'))"))
    readers = max(1, min(len(jobs), memory // _READER_BYTES, os.cpu_count() or 1, 8))
    with ThreadPoolExecutor(readers) as pool:
        return list(pool.map(partial(_convert, max(memory // readers, _READER_BYTES)), jobs))


def _convert(memory: int, job: Job) -> Outcome:
    try:
        with (
            tempfile.TemporaryDirectory(dir=job.target.parent) as scratch,
            DuckDB(Path(scratch), memory_limit=f"{memory}B") as engine,
        ):
            threads = min(engine.value("select current_setting('threads')"), memory // _READER_BYTES)
            # A row's number gives its line if the rows stay in order. For that, DuckDB holds all that its limit allows.
            engine.execute(f"""set preserve_insertion_order = true; set threads = {threads};
                set memory_limit = '{min(memory, 2 * threads * _READER_BYTES)}B'""")
            return _Conversion(engine, job).run()
    except Damaged as error:
        return Converted({}, {job.files[0].name: str(error)})
    except InputError as error:
        return error


class _Conversion:
    def __init__(self, engine: DuckDB, job: Job) -> None:
        file, layout, keys = job.files[0], job.layout, job.keys
        self.engine, self.file, self.layout, self.target = engine, file, layout, job.target
        self.files, self.spellings, self.damaged = job.files, job.spellings, dict[str, str]()
        # Each column of the result, and the file's names for it.
        self.columns: dict[str, list[str]] = {}
        if layout.format == "csv":
            named = _wanted_columns(job)
            self.indexes, self.columns = list(named), {name: [name] for name in named.values()}
        else:
            self.columns = {name: _json_spellings(name, layout) for name in keys.values()}
        self.time = next((name for name in self.columns if job.times and column_key(name) == job.times.key), None)
        self.zone = job.times and job.times.zone

    def run(self) -> Converted:
        first_line: int | None = self.layout.header_line + 1
        if self.layout.format == "json array":
            self._copy_or_refuse(self._json(self.file.path, self.file.compression, "array"))
        elif not (len(self.files) == 1 and self.file.is_utf8 and self._read_as_it_is()):
            first_line = None
            self._read_tidied()
        footer = f"parquet_metadata({file_list([self.target])})"
        counts = f"select path_in_schema, sum(num_values - stats_null_count) from {footer} group by 1"
        filled = Counter(dict(self.engine.execute(counts)))
        found = {name: name for name in self.columns if self.layout.format == "csv" or filled[name]}
        if self.time in found and filled[_PARSED] == filled[self.time]:
            found[self.time] = _PARSED
        return Converted(found, self.damaged, first_line)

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
                rows = self._copy(source)
            except EngineError:
                return False
            if rows != lines.result() - layout.header_line:
                return False
        if layout.format != "csv" or not self.columns:
            return True
        is_empty = " and ".join(f"{identifier(name)} is null" for name in self.columns)
        first = next(iter(self.columns))
        # Empty rows, and the header again where files were joined.
        is_odd = f"({is_empty}) or {identifier(first)} = {literal(first)}"
        return not self.engine.execute(f"select 1 from {parquet([self.target])} where {is_odd} limit 1")

    def _read_tidied(self) -> None:
        copy = self.engine.scratch_file(".text")
        with copy.open("w", encoding="utf-8", newline="") as stream:
            for number, file in enumerate(self.files):
                start = stream.tell()
                try:
                    if self.layout.format == "csv":
                        tidy_csv(file, number, self.layout, self.indexes, stream)
                    else:
                        keys = {key.lower() for key in chain(*self.columns.values())}
                        tidy_json(file, number, keys, self.spellings, stream)
                except Damaged as error:
                    self.damaged[file.name] = str(error)
                    stream.truncate(stream.seek(start))
        extras = [LINE, PROBLEM, FILE_NUMBER]
        if self.layout.format == "csv":
            options = _options([*self.columns, *extras], zipped=None)
            source = f"read_csv({file_list([copy])}, {_CSV}, header = false, delim = ',', {options})"
        else:
            source = self._json(copy, None, "newline_delimited", extras)
        selected = [f"{LINE}::bigint as {LINE}", PROBLEM]
        if len(self.files) > 1:
            names = ", ".join(literal(file.name) for file in self.files)
            selected.append(f"[{names}][{FILE_NUMBER}::bigint + 1] as rankwh_own_file")
        self._copy_or_refuse(source, selected)
        copy.unlink()

    def _json(self, path: Path, zipped: str | None, form: str, extras: Sequence[str] = ()) -> str:
        merged = [
            f"coalesce({', '.join(map(identifier, keys))}) as {identifier(name)}" for name, keys in self.columns.items()
        ]
        return f"""(select {", ".join([*merged, *extras])} from read_json(
            {file_list([path])}, format = '{form}', records = true, hive_partitioning = false,
            case_insensitive_keys = true, {_options([*chain(*self.columns.values()), *extras], zipped)}
        ))"""

    def _copy_or_refuse(self, source: str, extras: Sequence[str] = ()) -> None:
        try:
            self._copy(source, extras)
        except EngineError as error:
            if self.layout.format == "json array":
                raise Damaged(f"{self.file.name} is not a whole JSON array of objects. Export it again.") from None
            raise InputError(f"cannot read {self.file.name}: {discreet(error)}") from None

    def _copy(self, source: str, extras: Sequence[str] = ()) -> int:
        cells = [f"{self._cell(name)} as {identifier(name)}" for name in self.columns]
        sql = f"select {', '.join([*cells, *extras]) or '1'} from {source}"
        if self.time:
            utc = Package(variables={"timezone": self.zone}).macros.standard_time(identifier(self.time))
            # Outside UTC it is marked as an instant, or it would be taken for a local time again.
            time = utc if self.zone == "UTC" else f"make_timestamptz(epoch_us({utc}))"
            sql = f"select *, {time} as {_PARSED} from ({sql})"
        options = _QUICKLY if self.file.compression else f"{_QUICKLY}, compression uncompressed"
        return self.engine.copy(sql, self.target, options)

    def _cell(self, name: str) -> str:
        text = identifier(name)
        # Trimming every cell costs as much as reading it. Beyond ASCII there are many kinds of space.
        # A leading space sorts before '(', and so does an apostrophe.
        may_be_padded = f"{text} < '(' or suffix({text}, ' ') or strlen({text}) <> length({text})"
        bare = f"nullif(trim({text}), '')"
        if self.layout.format == "csv":
            is_guarded = f"prefix({text}, '''') and regexp_matches({text}, {literal(_GUARDED)})"
            bare = f"case when {is_guarded} then trim({text})[2:] else {bare} end"
        return f"case when {may_be_padded} then {bare} else {text} end"


def _wanted_columns(job: Job) -> dict[int, str]:
    """Of a header, by their indexes. Of names that differ only in letter case, the one that was asked for is read."""
    header, alike = job.layout.columns, defaultdict(list)
    for index, name in enumerate(header):
        if column_key(name) in job.keys:
            alike[name.lower()].append(index)
    wanted = {}
    for indexes in alike.values():
        chosen = [index for index in indexes if header[index] in job.spellings] or indexes
        if len(chosen) > 1:
            twins = " and ".join(f"{header[index]} (column {index + 1})" for index in chosen[:2])
            raise InputError(f"{job.files[0].name} names a column twice: {twins}. Rename or remove one.")
        wanted[chosen[0]] = header[chosen[0]]
    return dict(sorted(wanted.items()))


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
    import numpy  # It counts three times as fast as bytes.count, and lets other threads run.

    ends = blank_ends = 0
    with file.open() as stream:
        while chunk := stream.read(2**18):
            if b"\0" in chunk:  # DuckDB would take it for text.
                return 0
            ends += int(numpy.count_nonzero(numpy.frombuffer(chunk, numpy.uint8) == ord("\n")))
            text = chunk.rstrip(b"\r\n")
            blank_ends = chunk.count(b"\n", len(text)) + (0 if text else blank_ends)
    return ends - blank_ends + 1
