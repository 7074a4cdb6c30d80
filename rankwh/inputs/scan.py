"""Files as relations of their raw columns, on DuckDB. Text files are read once, into scratch Parquet."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rankwh import limits
from rankwh.engines import DuckDB, EngineError
from rankwh.engines.base import Kind
from rankwh.engines.duck import file_list, identifier, literal
from rankwh.errors import InputError
from rankwh.inputs.layout import File, Layout, column_key, find_layout
from rankwh.inputs.tidy import DETAIL, LINE, PROBLEM, tidy_csv, tidy_json

log = logging.getLogger(__name__)

FILE = "rankwh_file"
_NO_PROBLEM = f"null::text as {PROBLEM}, null::text as {DETAIL}"
_CSV = f"""auto_detect = false, hive_partitioning = false, quote = '"', escape = '"',
    max_line_size = {limits.LINE_BYTES}, buffer_size = {2 * limits.LINE_BYTES}"""


@dataclass(frozen=True)
class Part:
    """Rows that have the same columns, and beside them FILE, LINE, PROBLEM and DETAIL."""

    sql: str
    kinds: dict[str, Kind]
    origin: str  # one of its files, for messages
    offered: tuple[str, ...]  # every column that the file has, wanted or not
    is_text: bool = False


def scan_files(engine: DuckDB, files: Sequence[File], wanted: Collection[str]) -> list[Part]:
    """Text files yield only the `wanted` columns, in whatever spelling they have them."""
    keys = {column_key(name): name for name in wanted}
    layouts = {file: find_layout(file, keys) for file in files}
    for file, layout in layouts.items():
        if layout.format == "empty":
            raise InputError(f"{file.name} is empty, as after a failed export. Export it again, or remove it.")
    parquets = [file for file in files if layouts[file].format == "parquet"]
    texts = {file: layout for file, layout in layouts.items() if layout.format != "parquet"}
    return _parquet_parts(engine, parquets) + _text_parts(engine, texts, keys)


def scan_query(engine: DuckDB, sql: str, origin: str, folder: Path) -> Part:
    """A user's own SELECT, run once. Paths in it are relative to `folder`."""
    copy = engine.scratch_file(".parquet")
    try:
        engine.execute(f"set file_search_path = {literal(folder)}")
        engine.execute("set preserve_insertion_order = true")
        engine.copy(f"\n{sql}\n", copy)
    except EngineError as error:
        raise InputError(f"{origin} failed: {error}") from error
    finally:
        engine.execute("reset file_search_path")
        engine.execute("set preserve_insertion_order = false")
    return _parquet_parts(engine, [File(copy, origin)])[0]


def _parquet_parts(engine: DuckDB, files: list[File]) -> list[Part]:
    """Across a glob the first file's types would win, so each schema is read on its own."""
    schemas: dict[tuple[tuple[str, str], ...], list[File]] = defaultdict(list)
    for file in files:
        try:
            types = engine.types(f"from read_parquet({file_list([file.path])}, hive_partitioning = false)")
        except EngineError as error:
            raise InputError(f"{file.name} is a truncated or damaged Parquet file. Export it again.") from error
        schemas[tuple(types.items())].append(file)
    parts = []
    for alike in schemas.values():
        source = f"read_parquet({file_list(file.path for file in alike)}, hive_partitioning = false)"
        names = "[" + ", ".join(literal(file.name) for file in alike) + "]"
        kinds = engine.kinds(f"from {source}")
        sql = f"""select *, {names}[file_index::bigint + 1] as {FILE}, file_row_number + 1 as {LINE},
            {_NO_PROBLEM} from {source}"""
        parts.append(Part(sql, kinds, alike[0].name, tuple(kinds)))
    return parts


def _text_parts(engine: DuckDB, layouts: dict[File, Layout], keys: dict[str, str]) -> list[Part]:
    def convert(file: File) -> tuple[Path, tuple[str, ...]]:
        log.info("Reading %s", file.name)
        with engine.connection.cursor() as cursor:
            return _Conversion(engine, cursor, file, layouts[file], keys).run()

    engine.execute("set preserve_insertion_order = true")  # so that a row's number gives its line
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        converted = dict(zip(layouts, pool.map(convert, layouts), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
        engine.execute("set preserve_insertion_order = false")

    groups: dict[tuple[str, ...], list[File]] = defaultdict(list)
    for file, (_, columns) in converted.items():
        groups[columns].append(file)
    return [
        Part(
            f"""select * exclude ({LINE}, first_line), coalesce({LINE}, file_row_number + first_line) as {LINE}
            from read_parquet({file_list(converted[file][0] for file in alike)}, hive_partitioning = false)""",
            dict.fromkeys(columns, "text"),
            alike[0].name,
            layouts[alike[0]].columns,
            is_text=True,
        )
        for columns, alike in groups.items()
    ]


class _Conversion:
    """One text file to Parquet. DuckDB reads it if each line is one good row; else it is tidied first."""

    def __init__(self, engine: DuckDB, cursor: Any, file: File, layout: Layout, keys: dict[str, str]) -> None:
        self.engine, self.cursor, self.file, self.layout = engine, cursor, file, layout
        self.target = engine.scratch_file(".parquet")
        self.columns = [name for name in layout.columns if column_key(name) in keys]
        if layout.format == "csv":
            self.indexes = [index for index, name in enumerate(layout.columns) if name in self.columns]
            if len({name.lower() for name in self.columns}) < len(self.columns):
                raise InputError(f"{file.name} names a column twice: {', '.join(self.columns)}. Rename or remove one.")
        else:
            # A JSON key may first appear anywhere in the file, so every wanted one is asked for.
            found = {column_key(name) for name in self.columns}
            asked = self.columns + [name for key, name in keys.items() if key not in found]
            self.columns = list({name.lower(): name for name in asked}.values())

    def run(self) -> tuple[Path, tuple[str, ...]]:
        if self.layout.format == "json array":
            self._copy_or_refuse(self._json(self.file.path, self.file.is_gzip, "array"))
        elif not (self.file.is_utf8 and self._read_as_it_is()):
            self._read_tidied()
        if self.layout.format == "csv":
            return self.target, tuple(self.columns)
        return self.target, tuple(n for n in self.columns if self._count(f"{identifier(n)} is not null"))

    def _read_as_it_is(self) -> bool:
        layout, path, zipped = self.layout, self.file.path, self.file.is_gzip
        if layout.format == "csv":
            names = [name if name in self.columns else f"unread_{i}" for i, name in enumerate(layout.columns)]
            source = f"""read_csv({file_list([path])}, {_CSV}, header = false, skip = {layout.header_line},
                delim = {literal(layout.separator)}, {_options(names, zipped)})"""
        else:
            source = self._json(path, zipped, "newline_delimited")
        with ThreadPoolExecutor(1) as pool:
            lines = pool.submit(_count_lines, self.file)
            try:
                rows = self._copy(source, f"null::bigint as {LINE}, {_NO_PROBLEM}")
            except EngineError:
                return False
            if rows != lines.result() - layout.header_line:
                return False
        if layout.format != "csv" or not self.columns:
            return True
        cells = ", ".join(identifier(name) for name in self.columns)
        return not self._count(f"coalesce({cells}) is null")

    def _read_tidied(self) -> None:
        copy = self.engine.scratch_file(".text")
        extras = [LINE, PROBLEM, DETAIL]
        if self.layout.format == "csv":
            tidy_csv(self.file, self.layout, self.indexes, copy)
            options = _options(self.columns + extras, zipped=False)
            source = f"read_csv({file_list([copy])}, {_CSV}, header = false, delim = ',', {options})"
        else:
            tidy_json(self.file, copy)
            source = self._json(copy, False, "newline_delimited", extras)
        self._copy_or_refuse(source, f"{LINE}::bigint as {LINE}, {PROBLEM}, {DETAIL}")
        copy.unlink()

    def _json(self, path: Path, zipped: bool, form: str, extras: Sequence[str] = ()) -> str:
        return f"""read_json({file_list([path])}, format = '{form}', records = true, hive_partitioning = false,
            case_insensitive_keys = true, {_options([*self.columns, *extras], zipped)})"""

    def _copy_or_refuse(self, source: str, extras: str = f"null::bigint as {LINE}, {_NO_PROBLEM}") -> None:
        try:
            self._copy(source, extras)
        except EngineError as error:
            raise InputError(f"cannot read {self.file.name}: {error}") from error

    def _copy(self, source: str, extras: str) -> int:
        cells = "".join(f"nullif(trim({name}), '') as {name}, " for name in map(identifier, self.columns))
        sql = f"""select {cells} {extras}, {literal(self.file.name)} as {FILE},
            {self.layout.header_line + 1} as first_line from {source}"""
        return self.engine.copy(sql, self.target, self.cursor)

    def _count(self, condition: str) -> int:
        source = f"read_parquet({file_list([self.target])}, hive_partitioning = false)"
        return int(self.engine.execute(f"select count(*) from {source} where {condition}", self.cursor)[0][0])


def _options(columns: Sequence[str], zipped: bool) -> str:
    """Everything is read as text, or 007 would become 7."""
    types = ", ".join(f"{literal(name)}: 'text'" for name in columns)
    return f"columns = {{{types}}}, compression = '{'gzip' if zipped else 'uncompressed'}'"


def _count_lines(file: File) -> int:
    """Lines up to the last one with text. Reading to the end also checks a gzip file's checksum."""
    ends = blank_ends = 0
    with file.open() as stream:
        while chunk := stream.read(2**20):
            ends += chunk.count(b"\n")
            text = chunk.rstrip(b"\r\n")
            blank_ends = chunk.count(b"\n", len(text)) + (0 if text else blank_ends)
    return ends - blank_ends + 1
