"""From the files that exist today to a `path` that also finds tomorrow's."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

from rankwh.inputs.dated_paths import globs_of
from rankwh.inputs.files import Entry, find_entries
from rankwh.inputs.stores import is_address, shown_address
from rankwh.results.errors import InputError

_DATE = re.compile(r"(?<!\d)(20\d\d([-/]?)[01]\d\2[0-3]\d)(?!\d)")
_PLACEHOLDERS = {"-": "{date}", "/": "{date:%Y/%m/%d}", "": "{date:%Y%m%d}"}  # by what parts a date's numbers
_NUMBER = re.compile(r"[0-9a-f][0-9a-f-]{15,}|\d+(-\d+)*")


def families(logs: Iterable[str]) -> list[list[Entry]]:
    """Files whose paths differ only in their digits are one log, so one of them speaks for all."""
    alike: dict[str, list[Entry]] = defaultdict(list)
    for log in logs:
        if not (files := find_entries(log, Path.cwd())):
            raise InputError(f"no file matches {shown_address(log)}. Check the path.")
        for file in files:
            alike[_NUMBER.sub("0", file.place)].append(file)
    return list(alike.values())


def typical(files: list[Entry]) -> Entry:
    """The newest file of a usual size. The very last may hold only the first hour of a day, and so no list at all."""
    sizes = [0 if is_address(file.place) else Path(file.place).stat().st_size for file in files]
    least = median(sizes) / 2
    return [file for file, size in zip(files, sizes, strict=True) if size >= least][-1]


def pattern(files: list[Entry], folder: Path) -> str:
    """One path for all these files: {date} for a date, and * for what is numbered."""
    places = {file.place for file in files}
    paths = sorted(each if is_address(each) else Path(os.path.relpath(each, folder)).as_posix() for each in places)
    if len(paths) == 1:
        return paths[0]
    # A file's day is the last date in its folder's path, or else the first in its name.
    days = [_DATE.findall(path.rpartition("/")[0])[-1:] or _DATE.findall(path)[:1] for path in paths]
    if not all(days) or len(marks := {mark for [(_, mark)] in days}) > 1:
        return _shared(paths)
    undated = [path.replace(day, "{date}") for path, [(day, _)] in zip(paths, days, strict=True)]
    return _shared(undated).replace("{date}", _PLACEHOLDERS[marks.pop()])


def _shared(paths: list[str]) -> str:
    split = [path.split("/") for path in paths]
    name = _wildcard([parts[-1] for parts in split], is_numbered=True)
    if len({len(parts) for parts in split}) > 1:
        return f"{glob.escape(os.path.commonprefix(paths).rpartition('/')[0] or '.')}/**/{name}"
    return "/".join([*(_wildcard(names) for names in list(zip(*split, strict=True))[:-1]), name])


def matched(path: str, folder: Path, files: Sequence[Entry]) -> list[Entry]:
    """Those of the files that a path in the settings would read, on one day or another."""
    entries = [entry for each in globs_of(path, None) for entry in find_entries(each, folder)] if files else []
    found = {Path(entry.place).resolve() for entry in entries}
    return [file for file in files if Path(file.place).resolve() in found]


def _wildcard(names: Sequence[str], is_numbered: bool = False) -> str:
    """What the names share at their start and end."""
    shapes = {_NUMBER.sub("*", glob.escape(name)) if is_numbered else glob.escape(name) for name in names}
    if len(shapes) == 1:
        return shapes.pop()
    start = os.path.commonprefix(list(names)).rstrip("0123456789").removesuffix("{")
    end = os.path.commonprefix([name[len(start) :][::-1] for name in names])[::-1].lstrip("0123456789")
    return f"{glob.escape(start)}*{glob.escape(end)}"
