"""Which files an input's `path` names."""

import glob
import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from rankwh.errors import InputError

# What marks the folder of a table whose files outlive their rows.
_TABLE_MARKS = {"a Delta": "_delta_log", "an Iceberg": "metadata/*.metadata.json*", "a Hudi": ".hoodie"}


def find_files(pattern: str, folder: Path, days: Iterable[date] = ()) -> list[Path]:
    """The files of a path, folder or glob; with {date} in it, those of the given days."""
    patterns = [pattern.replace("{date}", str(day)) for day in days] if "{date}" in pattern else [pattern]
    files = sorted({file for each in patterns for file in _matches(os.path.expanduser(each), folder)})  # noqa: PTH111
    _refuse_tables(files, folder)
    return files


def _refuse_tables(files: list[Path], folder: Path) -> None:
    places = {place.resolve() for place in {file.parent for file in files}}
    for place in sorted({each for inner in places for each in (inner, *inner.parents)}):
        for kind, mark in _TABLE_MARKS.items():
            if glob.glob(mark, root_dir=place):
                raise InputError(
                    f"{shown_path(place, folder.resolve())} is {kind} table, whose files also hold the rows that were "
                    "deleted or replaced.\nExport its current rows as Parquet, or read it on Spark with `table`."
                )


def _matches(pattern: str, folder: Path) -> list[Path]:
    if (named := folder / pattern).is_file():
        return [named]
    if named.is_dir():
        folder, pattern = named, "**"
    found = (Path(match) for match in glob.iglob(pattern, root_dir=folder, recursive=True))
    return [folder / file for file in found if (folder / file).is_file() and _is_data(file, pattern)]


def _is_data(file: Path, pattern: str) -> bool:
    """Writers leave markers such as _SUCCESS, checksums and unfinished files beside their data."""
    asked_for = [part for part in Path(pattern).parts if part.startswith("_")]
    hidden = [part for part in file.parts if part.startswith("_")]
    return len(hidden) <= len(asked_for) and file.suffix not in (".crc", ".tmp")


def shown_path(file: Path, folder: Path) -> str:
    """A path as its owner wrote it."""
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file)
