"""Which files and tables an input's `path` names, on a disk or in a store."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PurePath
from typing import Literal

from rankwh.inputs.dated_paths import globs_of, has_date
from rankwh.inputs.stores import Store, is_address, reaching, shown_address
from rankwh.results.errors import InputError

TableKind = Literal["Delta", "Iceberg", "Hudi"]
# What marks the folder of a table whose files outlive their rows.
_TABLE_MARKS: dict[TableKind, str] = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie"}
_ICEBERG_FILE = r"[^*]*\.metadata\.json"
_LOOKUPS_AT_ONCE = 10


@dataclass(frozen=True)
class Entry:
    """A file or a table, which may not have been fetched yet."""

    place: str  # a path, or an address that may hold a password
    name: str  # for messages
    table: TableKind | None = None
    day: date | None = None  # that {date} stands for in its path, if that is just one


def find_entries(pattern: str, folder: Path, days: Iterable[date] = ()) -> list[Entry]:
    """What a path, folder, glob or address names; with {date} in it, that of the given days."""
    days_of: dict[str, set[date | None]] = defaultdict(set)
    wanted: list[date | None] = [*days] if has_date(pattern) else [None]
    for day in wanted:
        for each in map(os.path.expanduser, globs_of(pattern, day)):
            days_of[each].add(day)
    if is_address(pattern):
        with reaching(shown_address(pattern)):
            matches = list(_in_store(Store(pattern), days_of))
    else:
        matches = list(_on_disk(days_of, folder))
    found: dict[Entry, set[date | None]] = defaultdict(set)
    for each, entry in matches:
        if entry.table == "Hudi":
            raise _not_plain_files(entry.name, "Hudi")
        found[entry] |= days_of[each]
    entries = (replace(entry, day=named.pop()) if len(named) == 1 else entry for entry, named in found.items())
    return sorted(entries, key=lambda entry: entry.place.split("/"))


def shown_path(file: Path, folder: Path) -> str:
    """A path as its owner wrote it."""
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file)


def _on_disk(patterns: Iterable[str], folder: Path) -> Iterator[tuple[str, Entry]]:
    """Each entry, after the pattern that found it."""

    def kind_of(place: Path) -> TableKind | None:
        return next((kind for kind, mark in _TABLE_MARKS.items() if glob.glob(mark, root_dir=place)), None)

    files = []
    for pattern in patterns:
        named = folder / pattern
        if table := "Iceberg" if re.fullmatch(_ICEBERG_FILE, pattern) and named.is_file() else kind_of(named):
            yield pattern, Entry(str(named), shown_path(named, folder), table)
        else:
            files += [(pattern, file) for file in _matches(pattern, folder)]
    places = {place.resolve() for place in {file.parent for _, file in files}}
    for place in sorted({each for inner in places for each in (inner, *inner.parents)}):
        if kind := kind_of(place):
            raise _not_plain_files(shown_path(place, folder.resolve()), kind)
    yield from ((pattern, Entry(str(file), shown_path(file, folder))) for pattern, file in files)


def _matches(pattern: str, folder: Path) -> list[Path]:
    if (named := folder / pattern).is_file():
        return [named]
    if named.is_dir():
        folder, pattern = named, "**"
    found = (Path(match) for match in glob.iglob(pattern, root_dir=folder, recursive=True))
    return [folder / file for file in found if (folder / file).is_file() and _is_data(file, pattern)]


def _in_store(store: Store, patterns: Iterable[str]) -> Iterator[tuple[str, Entry]]:
    def kind_of(place: str) -> TableKind | None:
        return next((kind for kind, mark in _TABLE_MARKS.items() if store.has(place, mark)), None)

    files = []
    for given in patterns:
        type_ = store.type_of(pattern := given.rstrip("/"))
        if type_ == "file":
            if re.fullmatch(_ICEBERG_FILE, pattern):
                yield given, Entry(pattern, shown_address(pattern), "Iceberg")
            else:
                files.append((given, pattern))
        elif type_ and (table := kind_of(pattern)):
            yield given, Entry(pattern, shown_address(pattern), table)
        elif type_ or glob.has_magic(pattern):
            wide = f"{pattern}/**" if type_ else pattern
            files += [(given, file) for file in store.files(wide) if _is_data(PurePath(file), wide)]
    folders = sorted({file[: cut.start()] for _, file in files for cut in re.finditer(r"(?<![:/])/", file)})
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        for place, kind in zip(folders, pool.map(kind_of, folders), strict=True):
            if kind:
                raise _not_plain_files(shown_address(place), kind)
    yield from ((given, Entry(file, shown_address(file))) for given, file in files)


def _is_data(file: PurePath, pattern: str) -> bool:
    """Writers leave markers such as _SUCCESS, checksums and unfinished files beside their data."""
    asked_for = [part for part in PurePath(pattern).parts if part.startswith(("_", "."))]
    hidden = [part for part in file.parts if part.startswith(("_", "."))]
    return len(hidden) <= len(asked_for) and not file.name.endswith((".crc", ".tmp", "_$folder$"))


def _not_plain_files(name: str, kind: TableKind) -> InputError:
    remedy = "Export its current rows as Parquet, or read it on Spark with `table`."
    return InputError(
        f"{name} is {'an' if kind == 'Iceberg' else 'a'} {kind} table, whose files also hold the rows that were "
        f"deleted or replaced.\n{remedy if kind == 'Hudi' else 'Give just that folder as the path.'}"
    )
