"""Files and queries as relations of their raw columns. Text files are read once, into scratch Parquet."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rankwh.engines import Engine, EngineError
from rankwh.engines.base import Kind
from rankwh.engines.duck import parquet
from rankwh.errors import InputError
from rankwh.inputs.conversion import Job, convert
from rankwh.inputs.layout import File, Layout, column_key, find_layout
from rankwh.inputs.tidy import DETAIL, LINE, PROBLEM
from rankwh.rendering import Package

FILE = "rankwh_file"
_NONE = "cast(null as string)"


@dataclass(frozen=True)
class Part:
    """Rows that have the same columns, and beside them FILE, LINE, PROBLEM and DETAIL."""

    sql: str
    kinds: dict[str, Kind]
    origin: str  # one of its files, for messages
    offered: tuple[str, ...]  # every column that the file has, wanted or not
    is_text: bool = False
    has_header: bool = True  # JSON has none: a key that it lacks may just not have come up
    in_place: tuple[File, ...] = ()  # the files that each query of the part reads anew


def scan_files(engine: Engine, files: Sequence[File], wanted: Collection[str]) -> list[Part]:
    """Text files yield only the `wanted` columns, in whatever spelling they have them."""
    keys = {column_key(name): name for name in wanted}
    layouts = {file: find_layout(file, keys) for file in files}
    for file, layout in layouts.items():
        if layout.format == "empty":
            raise InputError(f"{file.name} is empty, as after a failed export. Export it again, or remove it.")
    parquets = [file for file in files if layouts[file].format == "parquet"]
    texts = {file: layout for file, layout in layouts.items() if layout.format != "parquet"}
    parts = _parquet_parts(engine, parquets) + _text_parts(engine, texts, keys)
    in_folders = {name for file in files for name in re.findall(r"(?:^|/)(\w+)=[^/]*(?=/)", file.name)}
    return [
        _with_folders(engine, part, sorted(name for name in in_folders if column_key(name) in keys)) for part in parts
    ]


def _with_folders(engine: Engine, part: Part, names: list[str]) -> Part:
    """Partitioned tables keep a column in their folders' names, as in model=v1/. A file's own column goes first."""
    own = {column_key(name) for name in part.kinds}
    if not (names := [name for name in names if column_key(name) not in own]):
        return part
    sql = Package(engine.dialect).query("reading/folders", source=part.sql, names=names)
    return replace(part, sql=sql, kinds=part.kinds | dict.fromkeys(names, "text"), offered=(*part.offered, *names))


def scan_query(engine: Engine, sql: str, origin: str, folder: Path) -> Part:
    """A user's own SELECT, run once. Paths in it are relative to `folder`."""
    try:
        return _part(engine, engine.scan_query(sql, origin, folder), origin)
    except EngineError as error:
        raise InputError(f"{origin} failed: {error}") from error


def _parquet_parts(engine: Engine, files: list[File]) -> list[Part]:
    """Across a glob the first file's types would win, so each schema is read on its own."""
    schemas: dict[tuple[tuple[str, str], ...], list[File]] = defaultdict(list)
    for file in files:
        try:
            schemas[tuple(engine.local.types(f"from {parquet([file.path])}").items())].append(file)
        except EngineError as error:
            raise InputError(f"{file.name} is a truncated or damaged Parquet file. Export it again.") from error
    return [
        replace(_part(engine, engine.scan_parquet({f.path: f.name for f in alike}), alike[0].name), in_place=(*alike,))
        for alike in schemas.values()
    ]


def _part(engine: Engine, numbered: str, origin: str) -> Part:
    kinds = {name: kind for name, kind in engine.kinds(numbered).items() if name not in (FILE, "rankwh_row")}
    sql = f"select *, rankwh_row + 1 as {LINE}, {_NONE} as {PROBLEM}, {_NONE} as {DETAIL} from ({numbered}) as numbered"
    return Part(sql, kinds, origin, tuple(kinds))


def _text_parts(engine: Engine, layouts: dict[File, Layout], keys: dict[str, str]) -> list[Part]:
    jobs = [Job(file, layout, keys, engine.scratch_file(".parquet")) for file, layout in layouts.items()]
    groups: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job, columns in zip(jobs, engine.each(convert, jobs), strict=True):
        if isinstance(columns, InputError):
            raise columns
        groups[columns].append(job)
    quoted = Package(engine.dialect).macros.identifier
    return [
        Part(
            f"""select {"".join(f"{quoted(name)}, " for name in columns)}{FILE}, {PROBLEM}, {DETAIL},
                coalesce(rankwh_own_line, rankwh_row + rankwh_first_line) as {LINE}
            from ({engine.scan_parquet({job.target: job.file.name for job in alike})}) as numbered""",
            dict.fromkeys(columns, "text"),
            alike[0].file.name,
            alike[0].layout.columns,
            is_text=True,
            has_header=all(job.layout.format == "csv" for job in alike),
        )
        for columns, alike in groups.items()
    ]
