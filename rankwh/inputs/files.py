"""Which files an input's `path` names."""

import glob
import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path

# What writers leave beside their data: markers, checksums and files still being written.
_NOT_DATA = ("_SUCCESS", "_metadata", "_common_metadata", ".crc", ".tmp")


def find_files(pattern: str, folder: Path, days: Iterable[date] = ()) -> list[Path]:
    """The files of a path, folder or glob; with {date} in it, those of the given days."""
    patterns = [pattern.replace("{date}", str(day)) for day in days] if "{date}" in pattern else [pattern]
    return sorted({file for each in patterns for file in _matches(os.path.expanduser(each), folder)})  # noqa: PTH111


def _matches(pattern: str, folder: Path) -> list[Path]:
    if (named := folder / pattern).is_file():
        return [named]
    if named.is_dir():
        folder, pattern = named, "**"
    found = (folder / match for match in glob.iglob(pattern, root_dir=folder, recursive=True))
    return [file for file in found if file.is_file() and not file.name.endswith(_NOT_DATA)]


def shown_path(file: Path, folder: Path) -> str:
    """A path as its owner wrote it."""
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file)
