"""Which reader a run or a set of judgments needs. The content of a file decides, not its name."""

import itertools
import logging
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from rankwh.inputs.files import find_entries
from rankwh.inputs.layout import File, Layout, find_layout
from rankwh.inputs.names import name_key
from rankwh.inputs.stores import is_address, shown_address
from rankwh.offline.columns import header_keys
from rankwh.offline.loading import Loaded, Raw, Role, Session
from rankwh.offline.nested import Pairs, is_series, nested_json, raw_ids, raw_queries
from rankwh.offline.spaced import find_form, read_spaced
from rankwh.offline.tables import raw_files, raw_frame
from rankwh.offline.typed import typed
from rankwh.results.errors import InputError

log = logging.getLogger(__name__)


def named_runs(given: Any, noun: str = "run") -> dict[str, Any]:
    """One run, a list of runs or a dict of runs, each under a name of its own. Judgments may come so too."""
    if isinstance(given, Mapping) and any(map(_is_whole_run, given.values())):
        return {str(name): run for name, run in given.items()}
    runs = list(given) if isinstance(given, list | tuple) and not _is_list_of_lists(given) else [given]
    if not runs:
        raise InputError("no run was given. Give at least one." if noun == "run" else f"no {noun} were given.")
    names = [Path(_shown(run)).name if _is_path(run) else noun for run in runs]
    counts = Counter(names)
    names = [_shown(run) if _is_path(run) and counts[name] > 1 else name for run, name in zip(runs, names, strict=True)]
    counts = Counter(names)
    return {name if counts[name] == 1 else f"{name} {nth + 1}": runs[nth] for nth, name in enumerate(names)}


def read(session: Session, source: Any, name: str, role: Role) -> Loaded:
    """`name` stands in messages for a source that is not a path."""
    log.info("Reading %s", _shown(source) if _is_path(source) else name)
    if isinstance(source, dict) and role != "catalogue":
        from rankwh.offline.plain import read_plain

        if loaded := read_plain(session, source, name, role):
            return loaded
    session.engine.drop(f"stored_raw_{role}")  # that of the previous run
    if _is_path(source):
        return _read_path(session, os.fspath(source), role)
    return typed(session, _raw_object(session, source, name, role), role)


def _raw_object(session: Session, source: Any, name: str, role: Role) -> Raw:
    if role == "catalogue":
        if isinstance(source, list | set | range) or (_is_array(source) and source.ndim == 1):
            return raw_ids(session, source, name)
    elif isinstance(source, Mapping) or is_series(source):
        return raw_queries(session, Pairs(source.items()), name, role)
    elif _is_list_of_lists(source):
        return replace(raw_queries(session, Pairs(enumerate(source)), name, role), height=len(source))
    elif _is_array(source):
        from rankwh.offline.arrays import raw_array

        return raw_array(session, source, name, role)
    return raw_frame(session, source, name, role)


def _read_path(session: Session, path: str, role: Role) -> Loaded:
    files = _files(session, path)
    origin = files[0].name if path == "-" else _shown(path)
    if len(files) == 1 and role != "catalogue":
        [file] = files
        if (queries := nested_json(file)) is not None:
            return typed(session, raw_queries(session, queries, origin, role), role)
        keys = header_keys(session.columns)
        layout = find_layout(file, keys)
        file = files[0] = _unzipped(session, file)
        if (
            layout.format == "csv"
            and not _has_header(layout, keys)
            and ((form := find_form(file)) or len(layout.columns) < 2)
        ):
            return read_spaced(session, file, form, role)
    session.files.extend(files)
    return typed(session, raw_files(session, files, origin, role), role)


def _files(session: Session, path: str) -> list[File]:
    """A pipe can be read only once, so it is copied."""
    if path == "-":
        return [File(_copy(session, sys.stdin.buffer), "standard input", session.encoding)]
    if Path(path).is_fifo():
        with Path(path).open("rb") as stream:
            return [File(_copy(session, stream), path, session.encoding)]
    if not (entries := find_entries(path, Path()) if path else []):
        raise InputError(f"there is no file at '{_shown(path)}'. Check the path.")
    places = [Path(entry.place) for entry in entries]
    if is_address(path) or any(entry.table for entry in entries):
        from rankwh.inputs.fetching import fetch

        places = fetch(session.engine, entries)
    return [File(place.absolute(), entry.name, session.encoding) for entry, place in zip(entries, places, strict=True)]


def _unzipped(session: Session, file: File) -> File:
    """Unzipping checks the checksum, which DuckDB does not, and lets DuckDB read on every core."""
    if not file.compression:
        return file
    with file.open() as stream:
        return replace(file, path=_copy(session, stream))


def _copy(session: Session, stream: IO[bytes]) -> Path:
    copy = session.engine.scratch_file(".input")
    with copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    return copy


def _has_header(layout: Layout, keys: set[str]) -> bool:
    """A comment that names the fields of a TREC file does not make it a table."""
    return len(keys.intersection(map(name_key, layout.columns))) > 1 and not layout.columns[0].startswith("#")


def _shown(path: Any) -> str:
    """An address may hold a password."""
    return shown_address(os.fspath(path))


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_whole_run(value: Any) -> bool:
    """As against the items of one query."""
    if isinstance(value, Mapping):
        first = next(iter(value.values()), None)
        return isinstance(first, Iterable) and not isinstance(first, str) and getattr(first, "ndim", 1) > 0
    return _is_path(value) or hasattr(value, "columns") or (_is_array(value) and value.ndim == 2)


def _is_array(source: Any) -> bool:
    """Of NumPy, SciPy or PyTorch; or the rows of `evaluate_scores`."""
    return hasattr(source, "ndim") and not hasattr(source, "columns")


def _is_list_of_lists(source: Any) -> bool:
    """A list of items for each query, as against a list of runs."""
    if not isinstance(source, list | tuple) or not source:
        return False
    return all(
        (isinstance(row, list | set) and not any(isinstance(item, list | set) for item in itertools.islice(row, 1)))
        or (_is_array(row) and row.ndim == 1 and not is_series(row))
        for row in source
    )
