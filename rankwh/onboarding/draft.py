"""`rankwh init`: settings drafted from the user's own files, with every guess in the open."""

import glob
import json
import os
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from rankwh.engines import DuckDB
from rankwh.errors import InputError, listed
from rankwh.inputs.files import find_files
from rankwh.onboarding.guesses import Guess, guess, sample
from rankwh.results import Rows

_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_NUMBER = re.compile(r"[0-9a-f][0-9a-f-]{15,}|\d+(-\d+)*")


@dataclass
class _Draft:
    """The lines of the file, and a row of the report for each choice."""

    top: list[str] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)
    report: Rows = field(default_factory=Rows)
    open_points: int = 0

    def note(self, section: str, key: str, value: str, how: str) -> None:
        self.report.append({"input": section, "setting": key, "value": value, "how": how})
        self.open_points += how.startswith("NOT")


def init(*logs: str | PathLike[str], config: str | PathLike[str] = "rankwh.toml", encoding: str = "utf-8") -> Rows:
    """Write commented settings for some files, folders or globs. Returns what was guessed, and what was not."""
    target = Path(config)
    if target.exists():
        raise InputError(f"{target} exists already. Move it away, or name another file with --config.")
    found: dict[str, list[tuple[Guess, list[Path]]]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="rankwh-") as scratch, DuckDB(Path(scratch)) as engine:
        for files in _families([str(log) for log in logs]):
            guessed = guess(engine, sample(engine, files[-1], encoding))
            found[guessed.input].append((guessed, files))
    if "impressions" not in found:
        raise InputError(
            f"none of the files lists what was shown; they look like {' and '.join(found)}.\n"
            "Add the log of impressions: a request id, a time, and each item with its position."
        )

    impressions = found["impressions"][0][0]
    if "judgments" in found:
        impressions.need("query")
    draft = _Draft()
    folder = target.absolute().parent
    for name in ("impressions", "events", "items", "judgments"):
        if name in found:
            files = [file for _, family in found[name] for file in family]
            _section(draft, found[name][0][0], _pattern(files, folder), encoding)
    if "events" not in found and not impressions.has_outcomes and "judgments" not in found:
        draft.note("events", "path", "", "NOT FOUND: no events, and no outcome such as click in the impressions")
    _top(draft, impressions)
    target.write_text("\n".join(draft.top + draft.sections) + "\n", encoding="utf-8")

    option = "" if target == Path("rankwh.toml") else f" --config {shlex.quote(str(target))}"
    first = f"Settle the {draft.open_points} marked NOT" if draft.open_points else "Check the guesses"
    command = f"rankwh metrics{option} --date {impressions.day or 'YYYY-MM-DD'}"
    return Rows(draft.report, notes=[f"Wrote {target}. {first}, then run:", command])


def _families(logs: list[str]) -> list[list[Path]]:
    """Files whose paths differ only in their digits are one log, so one of them speaks for all."""
    families: dict[str, list[Path]] = defaultdict(list)
    for log in logs:
        if not (files := find_files(log, Path.cwd())):
            raise InputError(f"no file matches {log}. Check the path.")
        for file in files:
            families[_NUMBER.sub("0", str(file))].append(file)
    return list(families.values())


def _pattern(files: list[Path], folder: Path) -> str:
    """One path for these files and for tomorrow's: {date} for a date, and * for what is numbered."""
    paths = sorted({Path(os.path.relpath(file, folder)).as_posix() for file in files})
    if len(paths) == 1:
        return paths[0]
    # A file's day is the last date in its folder's path, or else the first in its name.
    days = [_DATE.findall(path.rpartition("/")[0])[-1:] or _DATE.findall(path)[:1] for path in paths]
    if all(days):
        paths = [path.replace(day, "{date}") for path, [day] in zip(paths, days, strict=True)]
    split = [path.split("/") for path in paths]
    name = _wildcard([parts[-1] for parts in split], is_numbered=True)
    if len({len(parts) for parts in split}) > 1:
        return f"{glob.escape(os.path.commonpath(paths) or '.')}/**/{name}"
    return "/".join([*(_wildcard(names) for names in list(zip(*split, strict=True))[:-1]), name])


def _wildcard(names: Sequence[str], is_numbered: bool = False) -> str:
    """What the names share at their start and end."""
    shapes = {_NUMBER.sub("*", glob.escape(name)) if is_numbered else glob.escape(name) for name in names}
    if len(shapes) == 1:
        return shapes.pop()
    start = os.path.commonprefix(list(names)).rstrip("0123456789").removesuffix("{")
    end = os.path.commonprefix([name[len(start) :][::-1] for name in names])[::-1].lstrip("0123456789")
    return f"{glob.escape(start)}*{glob.escape(end)}"


def _top(draft: _Draft, impressions: Guess) -> None:
    chosen, others = impressions.dimensions[:1], impressions.dimensions[1:]
    draft.top += [
        "# Drafted by `rankwh init`. Paths are relative to this file.",
        'warehouse = "warehouse"',
        'timezone = "UTC"  # defines the day; times without an offset are read in this zone',
        f"dimensions = {_toml(chosen)}  # request attributes to slice by"
        + (f"; also possible: {listed(others, most=8)}" if others else ""),
    ]
    draft.note("", "timezone", "UTC", "assumed")
    if chosen:
        draft.note("", "dimensions", chosen[0], "guessed: it has few values, one for each request")


def _section(draft: _Draft, guessed: Guess, path: str, encoding: str) -> None:
    name, lines = guessed.input, draft.sections
    lines += ["", f"[{name}]", f"path = {_toml(path)}"]
    draft.note(name, "path", path, "from its columns")
    if encoding != "utf-8":
        lines.append(f"encoding = {_toml(encoding)}")
    for key, (value, how) in guessed.options.items():
        lines.append(f"{'# ' if how.startswith('NOT') else ''}{key} = {_toml(value)}  # {how}")
        draft.note(name, key, str(value), how)

    mapped = {key: value for key, value in guessed.columns.items() if value != key}
    if mapped or guessed.missing:
        lines += ["", f"[{name}.columns]  # each value is a SQL expression"]
        lines.append(f"# The file has: {_comment(listed(guessed.sample.columns, most=30))}")
    for key, expression in guessed.columns.items():
        if key in mapped:
            lines.append(f"{key} = {_toml(expression)}  # guessed")
        draft.note(name, key, expression, "guessed" if key in mapped else "same name")
    for key in guessed.missing:
        lines.append(f'# {key} = "your_column"  # NOT FOUND, and needed')
        draft.note(name, key, "", "NOT FOUND, and needed")

    if guessed.types:
        lines += ["", f"[{name}.types]  # the log's name = click, dwell, watch, favorite, cart or purchase"]
    for theirs, ours in guessed.types.items():
        lines.append(f"{_toml(theirs)} = {_toml(ours)}  # guessed" if ours else f'# {_toml(theirs)} = "click"')
        draft.note(name, f"type {theirs}", ours or "", "guessed" if ours else "unknown: it will earn nothing")


def _toml(value: object) -> str:
    """JSON's strings, numbers and arrays are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)
