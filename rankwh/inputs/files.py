"""Which files and tables an input's `path` names, on a disk or in a store."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePath
from typing import Literal

from rankwh.inputs.stores import Store, is_address, reaching, shown_address
from rankwh.results.errors import InputError

TableKind = Literal["Delta", "Iceberg", "Hudi"]
# What marks the folder of a table whose files outlive their rows.
_TABLE_MARKS: dict[TableKind, str] = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie"}
_ICEBERG_FILE = r"[^*]*\.metadata\.json"


@dataclass(frozen=True)
class Entry:
    """A file or a table, which may not have been fetched yet."""

    place: str  # a path, or an address that may hold a password
    name: str  # for messages
    table: TableKind | None = None


def find_entries(pattern: str, folder: Path, days: Iterable[date] = ()) -> list[Entry]:
    """What a path, folder, glob or address names; with {date} in it, that of the given days."""
    patterns = [pattern.replace("{date}", str(day)) for day in days] if "{date}" in pattern else [pattern]
    if is_address(pattern):
        with reaching(shown_address(pattern)):
            found = list(_in_store(Store(pattern), patterns))
    else:
        found = list(_on_disk(map(os.path.expanduser, patterns), folder))
    for entry in found:
        if entry.table == "Hudi":
            raise _not_plain_files(entry.name, "Hudi")
    return sorted(set(found), key=lambda entry: entry.place.split("/"))


def shown_path(file: Path, folder: Path) -> str:
    """A path as its owner wrote it."""
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file)


def _on_disk(patterns: Iterable[str], folder: Path) -> Iterator[Entry]:
    def kind_of(place: Path) -> TableKind | None:
        return next((kind for kind, mark in _TABLE_MARKS.items() if glob.glob(mark, root_dir=place)), None)

    files = []
    for pattern in patterns:
        named = folder / pattern
        if table := "Iceberg" if re.fullmatch(_ICEBERG_FILE, pattern) and named.is_file() else kind_of(named):
            yield Entry(str(named), shown_path(named, folder), table)
        else:
            files += _matches(pattern, folder)
    places = {place.resolve() for place in {file.parent for file in files}}
    for place in sorted({each for inner in places for each in (inner, *inner.parents)}):
        if kind := kind_of(place):
            raise _not_plain_files(shown_path(place, folder.resolve()), kind)
    yield from (Entry(str(file), shown_path(file, folder)) for file in files)


def _matches(pattern: str, folder: Path) -> list[Path]:
    if (named := folder / pattern).is_file():
        return [named]
    if named.is_dir():
        folder, pattern = named, "**"
    found = (Path(match) for match in glob.iglob(pattern, root_dir=folder, recursive=True))
    return [folder / file for file in found if (folder / file).is_file() and _is_data(file, pattern)]


def _in_store(store: Store, patterns: Iterable[str]) -> Iterator[Entry]:
    def kind_of(place: str) -> TableKind | None:
        return next((kind for kind, mark in _TABLE_MARKS.items() if store.has(place, mark)), None)

    files = []
    for pattern in (pattern.rstrip("/") for pattern in patterns):
        type_ = store.type_of(pattern)
        if type_ == "file":
            if re.fullmatch(_ICEBERG_FILE, pattern):
                yield Entry(pattern, shown_address(pattern), "Iceberg")
            else:
                files.append(pattern)
        elif type_ and (table := kind_of(pattern)):
            yield Entry(pattern, shown_address(pattern), table)
        elif type_ or glob.has_magic(pattern):
            wide = f"{pattern}/**" if type_ else pattern
            files += [file for file in store.files(wide) if _is_data(PurePath(file), wide)]
    folders = {file[: cut.start()] for file in files for cut in re.finditer(r"(?<![:/])/", file)}
    for place in sorted(folders):
        if kind := kind_of(place):
            raise _not_plain_files(shown_address(place), kind)
    yield from (Entry(file, shown_address(file)) for file in files)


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
