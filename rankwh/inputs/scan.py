"""Files and queries as relations of their raw columns. Text files are read once, into scratch Parquet."""

import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rankwh.engines import Engine, EngineError
from rankwh.engines.base import Kind
from rankwh.engines.duck import parquet
from rankwh.errors import InputError
from rankwh.inputs.conversion import Job, convert_all
from rankwh.inputs.discretion import discreet
from rankwh.inputs.int96 import int96_columns, with_instants
from rankwh.inputs.layout import Damaged, File, Layout, column_key, find_layout, is_only_a_cut_line, is_row_of_data
from rankwh.inputs.tidy import LINE, PROBLEM
from rankwh.rendering import Package

FILE, DETAIL = "rankwh_file", "rankwh_detail"
_NONE = "cast(null as string)"


@dataclass(frozen=True)
class Part:
    """Rows that have the same columns, and beside them FILE, `rankwh_row`, LINE, PROBLEM and DETAIL."""

    sql: str
    kinds: dict[str, Kind]
    origin: str  # one of its files, for messages
    offered: tuple[str, ...]  # every column that the file has, wanted or not
    is_text: bool = False
    has_header: bool = True  # JSON has none: a key that it lacks may just not have come up
    in_place: tuple[File, ...] = ()  # the files that each query of the part reads anew
    file_count: int = 1


def scan_files(engine: Engine, files: Sequence[File], wanted: Collection[str]) -> list[Part]:
    """Text files yield only the `wanted` columns, in whatever spelling they have them."""
    parts, damaged = scan_sound_files(engine, files, wanted)
    if damaged:
        raise Damaged(damaged[min(damaged)])
    return parts


def scan_sound_files(
    engine: Engine, files: Sequence[File], wanted: Collection[str]
) -> tuple[list[Part], dict[str, str]]:
    """The parts of the files that can be read; and what is wrong with each of the others, by its name."""
    keys = {column_key(name): name for name in wanted}
    damaged: dict[str, str] = {}
    layouts = _layouts(files, keys, damaged)
    parquets = [file for file, layout in layouts.items() if layout.format == "parquet"]
    texts = {file: layout for file, layout in layouts.items() if layout.format != "parquet"}
    parts = _parquet_parts(engine, parquets, damaged) + _text_parts(engine, texts, keys, damaged)
    in_folders = {name for file in files for name in re.findall(r"(?:^|/)(\w+)=[^/]*(?=/)", file.name)}
    names = sorted(name for name in in_folders if column_key(name) in keys)
    return [_with_folders(engine, part, names) for part in parts], damaged


def _layouts(files: Sequence[File], keys: Collection[str], damaged: dict[str, str]) -> dict[File, Layout]:
    layouts = {}
    for file in files:
        try:
            layouts[file] = find_layout(file, keys)
        except Damaged as error:
            damaged[file.name] = str(error)
    alike = Counter(layouts.values())
    for file, layout in layouts.items():
        # A header that no other file has, with nothing after it, is taken for the start of one.
        is_odd = layout.format == "csv" and len(files) > 1 and alike[layout] == 1 and not file.header
        if layout.format == "empty":
            damaged[file.name] = f"{file.name} is empty, as after a failed export. Export it again, or remove it."
        elif (is_odd or layout == Layout("json lines")) and is_only_a_cut_line(file):
            damaged[file.name] = f"{file.name} ends within its first line. Export it again, or remove it."
        elif is_row_of_data(layout, keys):
            names = json.dumps([f"column{n}" for n in range(1, len(layout.columns) + 1)])
            raise InputError(
                f"{file.name} has no header: line {layout.header_line} holds values, not the names of columns.\n"
                f"Add a line of names, or give them in the settings, beside its path: header = {names}"
            )
    return {file: layout for file, layout in layouts.items() if file.name not in damaged}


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
        with _searchable(folder) as place:
            return _part(engine, engine.scan_query(sql, origin, place), origin)
    except EngineError as error:
        advice = "Texts and values are left out of this message; run the query by itself to see them."
        raise InputError(f"{origin} failed: {discreet(error, [sql])}\n{advice}") from None


@contextmanager
def _searchable(folder: Path) -> Iterator[Path]:
    """DuckDB splits its search path at commas, and takes each piece for a glob. Such a folder gets another name."""
    if not re.search(r"[,*?[]", str(folder)):
        yield folder
        return
    with tempfile.TemporaryDirectory() as temporary:
        (alias := Path(temporary, "folder")).symlink_to(folder.absolute())
        yield alias


def _parquet_parts(engine: Engine, files: list[File], damaged: dict[str, str]) -> list[Part]:
    """Across a glob the first file's types would win, so each schema is read on its own."""
    schemas: dict[File, tuple[tuple[str, str], ...]] = {}
    for file in files:
        try:
            schemas[file] = tuple(engine.local.types(f"from {parquet([file.path])}").items())
        except EngineError:
            damaged[file.name] = f"{file.name} is a truncated or damaged Parquet file. Export it again."
    int96 = int96_columns(engine.local, [file.path for file in schemas])
    groups = defaultdict(list)
    for file, schema in schemas.items():
        groups[schema, int96.get(file.path, ())].append(file)
    parts = []
    for (_, instants), alike in groups.items():
        numbered = with_instants(engine, engine.scan_parquet({file.path: file.name for file in alike}), instants)
        parts.append(replace(_part(engine, numbered, alike[0].name), in_place=tuple(alike), file_count=len(alike)))
    return parts


def _part(engine: Engine, numbered: str, origin: str) -> Part:
    kinds = {name: kind for name, kind in engine.kinds(numbered).items() if name not in (FILE, "rankwh_row")}
    sql = f"select *, rankwh_row + 1 as {LINE}, {_NONE} as {PROBLEM}, {_NONE} as {DETAIL} from ({numbered}) as numbered"
    return Part(sql, kinds, origin, tuple(kinds))


def _text_parts(
    engine: Engine, layouts: dict[File, Layout], keys: dict[str, str], damaged: dict[str, str]
) -> list[Part]:
    jobs = [Job(file, layout, keys, engine.scratch_file(".parquet")) for file, layout in layouts.items()]
    groups: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job, columns in zip(jobs, convert_all(engine, jobs), strict=True):
        if isinstance(columns, Damaged):
            damaged[job.file.name] = str(columns)
        elif isinstance(columns, InputError):
            raise columns
        else:
            groups[columns].append(job)
    quoted = Package(engine.dialect).macros.identifier
    return [
        Part(
            f"""select {"".join(f"{quoted(name)}, " for name in columns)}{FILE}, rankwh_row, {PROBLEM},
                {_NONE} as {DETAIL}, coalesce(rankwh_own_line, rankwh_row + rankwh_first_line) as {LINE}
            from ({engine.scan_parquet({job.target: job.file.name for job in alike})}) as numbered""",
            dict.fromkeys(columns, "text"),
            alike[0].file.name,
            alike[0].layout.columns,
            is_text=True,
            has_header=all(job.layout.format == "csv" for job in alike),
            file_count=len(alike),
        )
        for columns, alike in groups.items()
    ]
