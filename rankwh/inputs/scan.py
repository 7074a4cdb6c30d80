"""Files and queries as relations of their raw columns. Text files are read once, into scratch Parquet."""

import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rankwh.engines import Engine, EngineError
from rankwh.engines.base import Kind
from rankwh.engines.duck import file_list, parquet
from rankwh.inputs.conversion import Job, Times, convert_all
from rankwh.inputs.discretion import discreet
from rankwh.inputs.int96 import Place, int96_columns, with_instants
from rankwh.inputs.layout import Damaged, File, Layout, column_key, find_layout, is_only_a_cut_line, is_row_of_data
from rankwh.inputs.tidy import LINE, PROBLEM
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError

FILE, DETAIL = "rankwh_file", "rankwh_detail"
ORIGIN = f"{FILE}, rankwh_row, {LINE}, {PROBLEM}, {DETAIL}"  # what a part has beside its columns
# Arrow leaves NaN out of a file's least and greatest values. If DuckDB trusts those, no test finds a NaN.
_EXPECT_NAN = "set global parquet_can_have_nan = true"
_NONE = "cast(null as string)"
# Small files are made into few, as each query would open every one.
_SMALL_BYTES, _BATCH = 2**17, 5000
_IN_A_SCAN = 200


@dataclass(frozen=True)
class Part:
    """Rows that have the same columns, and beside them those of ORIGIN."""

    sql: str
    kinds: dict[str, Kind]
    origin: str  # one of its files, for messages
    offered: tuple[str, ...]  # every column that the file has, wanted or not
    is_text: bool = False
    is_trimmed: bool = False  # whether the format leaves no plain space around a value
    has_header: bool = True  # JSON has none: a key that it lacks may just not have come up
    has_semicolons: bool = False  # as CSV has where a comma marks decimals
    in_place: tuple[File, ...] = ()  # the files that each query of the part reads anew
    file_count: int = 1


def scan_files(engine: Engine, files: Sequence[File], wanted: Collection[str]) -> list[Part]:
    """Text files yield only the `wanted` columns, in whatever spelling they have them."""
    parts, damaged = scan_sound_files(engine, files, wanted, None)
    if damaged:
        raise Damaged(damaged[min(damaged)])
    return parts


def scan_sound_files(
    engine: Engine, files: Sequence[File], wanted: Collection[str], times: Times | None, in_place: bool = False
) -> tuple[list[Part], dict[str, str]]:
    """The parts of the files that can be read; and what is wrong with each of the others, by its name.

    The column of `times` comes typed from a text file in which every value has a standard spelling.
    With `in_place`, a cluster reads the Parquet files itself. All others are read here, and their rows sent to it.
    """
    keys = {column_key(name): name for name in wanted if not name.lower().startswith("rankwh_")}
    damaged: dict[str, str] = {}
    layouts = _layouts(files, keys, damaged)
    parquets = [file for file, layout in layouts.items() if layout.format == "parquet"]
    texts = {file: layout for file, layout in layouts.items() if layout.format != "parquet"}
    parts = _parquet_parts(engine, parquets, in_place, damaged) + _text_parts(
        engine, texts, keys, frozenset(wanted), times, damaged
    )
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
    kinds = part.kinds | dict.fromkeys(names, "text")
    return replace(part, sql=sql, kinds=kinds, offered=(*part.offered, *names), is_trimmed=False)


def scan_query(engine: Engine, sql: str, origin: str, folder: Path) -> Part:
    """A user's own SELECT, run once. Paths in it are relative to `folder`."""
    engine.local.rows(_EXPECT_NAN)
    try:
        with _searchable(folder) as place:
            return part_of(engine, engine.scan_query(sql, origin, place), origin)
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


def _parquet_parts(engine: Engine, files: list[File], in_place: bool, damaged: dict[str, str]) -> list[Part]:
    """Across a glob the first file's types would win, so each schema is read on its own."""
    engine.local.rows(_EXPECT_NAN)
    groups: dict[tuple[object, tuple[Place, ...]], list[File]] = defaultdict(list)
    for alike in _by_schema(engine.local, files, damaged):
        first = alike[0].path
        schema = tuple(engine.local.types(f"from {parquet([first])}").items())
        groups[schema, int96_columns(engine.local, first)] += alike
    parts, reader = [], engine if in_place else engine.local
    for (_, instants), alike in groups.items():
        numbered = with_instants(reader, _scan_parquet(reader, alike), instants)
        numbered = numbered if in_place else engine.from_local(numbered)
        parts.append(replace(part_of(engine, numbered, alike[0].name), in_place=tuple(alike), file_count=len(alike)))
    return parts


def _scan_parquet(engine: Engine, files: list[File]) -> str:
    if len(files) == 1 or sum(file.size for file in files) >= len(files) * _SMALL_BYTES:
        return engine.scan_parquet({file.path: file.name for file in files})
    # A scan's time grows with the square of the number of files that it names.
    batches = (files[start : start + _IN_A_SCAN] for start in range(0, len(files), _IN_A_SCAN))
    scans = (engine.scan_parquet({file.path: file.name for file in batch}) for batch in batches)
    engine.spool(name := f"small_files_{engine.scratch_file('').name}", " union all ".join(scans))
    return f"select * from {name}"


def _by_schema(local: Engine, files: list[File], damaged: dict[str, str]) -> list[list[File]]:
    """One query reads all the footers. If it fails, halving the list finds the files at fault."""
    if not files:
        return []
    try:
        rows = local.rows(
            f"""select file_name, md5(list(
                (name, type, repetition_type, num_children, converted_type, scale, precision, logical_type)
                order by column_id
            )::text) as schema
            from parquet_schema({file_list(file.path for file in files)}) group by file_name"""
        )
    except EngineError:
        if half := len(files) // 2:
            return _by_schema(local, files[:half], damaged) + _by_schema(local, files[half:], damaged)
        damaged[files[0].name] = _damaged_parquet(files[0])
        return []
    schemas, groups = {Path(row["file_name"]): row["schema"] for row in rows}, defaultdict(list)
    for file in files:
        groups[schemas.get(file.path, file)].append(file)
    return list(groups.values())


@contextmanager
def naming_damage(local: Engine, files: Iterable[File]) -> Iterator[None]:
    """A Parquet file whose footer is sound may be damaged inside, and then any query of it may fail."""
    try:
        yield
    except EngineError:
        for file in files:
            with file.open() as stream:
                if stream.read(4) != b"PAR1":
                    continue
            try:
                local.rows(f"select max(hash(columns(*))) from {parquet([file.path])}")
            except EngineError:
                raise Damaged(_damaged_parquet(file)) from None
        raise


def _damaged_parquet(file: File) -> str:
    return f"{file.name} is a truncated or damaged Parquet file. Export it again."


def part_of(engine: Engine, numbered: str, origin: str) -> Part:
    """From a query that has each row's file and number."""
    kinds = {name: kind for name, kind in engine.kinds(numbered).items() if name not in (FILE, "rankwh_row")}
    sql = f"select *, rankwh_row + 1 as {LINE}, {_NONE} as {PROBLEM}, {_NONE} as {DETAIL} from ({numbered}) as numbered"
    return Part(sql, kinds, origin, tuple(kinds))


def _text_parts(
    engine: Engine,
    layouts: dict[File, Layout],
    keys: dict[str, str],
    spellings: frozenset[str],
    times: Times | None,
    damaged: dict[str, str],
) -> list[Part]:
    alike = defaultdict(list)
    for file, layout in layouts.items():
        alike[layout if layout.format != "json array" and file.size < _SMALL_BYTES else file].append(file)
    batches = [files[start : start + _BATCH] for files in alike.values() for start in range(0, len(files), _BATCH)]
    jobs = [Job(files, layouts[files[0]], keys, spellings, engine.scratch_file(".parquet"), times) for files in batches]
    groups: dict[tuple[tuple[tuple[str, str], ...], int | None, bool], list[Job]] = defaultdict(list)
    for job, outcome in zip(jobs, convert_all(engine.local, jobs), strict=True):
        if isinstance(outcome, InputError):
            raise outcome
        damaged.update(outcome.damaged)
        if sound := [file for file in job.files if file.name not in outcome.damaged]:
            shape = tuple(outcome.columns.items()), outcome.first_line, len(job.files) > 1
            groups[shape].append(replace(job, files=sound))
    return [
        _text_part(engine, jobs, dict(columns), line, is_batch) for (columns, line, is_batch), jobs in groups.items()
    ]


def _text_part(engine: Engine, jobs: list[Job], columns: dict[str, str], line: int | None, is_batch: bool) -> Part:
    origin = f"rankwh_row + {line} as {LINE}, {_NONE} as {PROBLEM}" if line else f"{LINE}, {PROBLEM}"
    quoted = Package(engine.dialect).macros.identifier
    numbered = engine.from_local(engine.local.scan_parquet({job.target: job.files[0].name for job in jobs}))
    sql = f"""select {"".join(f"{quoted(copied)} as {quoted(name)}, " for name, copied in columns.items())}
            {"rankwh_own_file" if is_batch else FILE} as {FILE}, rankwh_row, {origin}, {_NONE} as {DETAIL}
        from ({numbered}) as numbered"""
    return Part(
        sql,
        {name: kind for name, kind in engine.kinds(sql).items() if name in columns},
        jobs[0].files[0].name,
        jobs[0].layout.columns,
        is_text=True,
        is_trimmed=True,
        has_header=all(job.layout.format == "csv" for job in jobs),
        has_semicolons=any(job.layout.separator == ";" for job in jobs),
        file_count=sum(len(job.files) for job in jobs),
    )
