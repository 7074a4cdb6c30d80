"""`rankwh init`: settings drafted from the user's own files, with every guess in the open."""

import json
import re
import shlex
import tempfile
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from rankwh.engines import DuckDB
from rankwh.errors import InputError, listed
from rankwh.inputs.files import shown_path
from rankwh.inputs.sources import FIELDS
from rankwh.onboarding import paths
from rankwh.onboarding.guesses import Guess, guess
from rankwh.onboarding.sample import Sample
from rankwh.results import Rows
from rankwh.settings import Input


@dataclass
class _Log:
    guess: Guess  # of its first family of files
    files: list[Path] = field(default_factory=list)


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
    found, left_out = _sort_out([str(log) for log in logs], encoding)
    if "impressions" not in found:
        raise InputError(
            f"none of the files lists what was shown; they look like {' and '.join(found)}.\n"
            "Add the log of impressions: a request id, a time, and each item with its position."
        )

    impressions = found["impressions"].guess
    if "judgments" in found:
        impressions.need("query")
    draft = _Draft()
    folder = target.absolute().parent
    for name in (name for name in FIELDS if name in found):
        path = paths.pattern(found[name].files, folder)
        others = [file for other, log in found.items() if other != name for file in log.files]
        _section(draft, found[name].guess, path, paths.matched(path, folder, others + left_out), encoding)
    if left_out:
        draft.note("", "", _named(left_out), "left out: no known column")
    if "events" not in found and not impressions.has_outcomes and "judgments" not in found:
        draft.note("events", "path", "", "NOT FOUND: no events, and no outcome such as click in the impressions")
    _top(draft, impressions)
    target.write_text("\n".join(draft.top + draft.sections) + "\n", encoding="utf-8")

    option = "" if target == Path("rankwh.toml") else f" --config {shlex.quote(str(target))}"
    first = f"Settle the {draft.open_points} marked NOT" if draft.open_points else "Check the guesses"
    command = f"rankwh metrics{option} --date {impressions.day or 'YYYY-MM-DD'}"
    return Rows(draft.report, notes=[f"Wrote {target}. {first}, then run:", command])


def _sort_out(logs: list[str], encoding: str) -> tuple[dict[str, _Log], list[Path]]:
    """The files by input, and those that are no log at all, such as a README."""
    try:
        Input.is_encoding(encoding)
    except ValueError as error:
        raise InputError(f"--encoding: {error}.") from None
    with tempfile.TemporaryDirectory(prefix="rankwh-") as scratch, DuckDB(Path(scratch)) as engine:
        guesses = [(guess(Sample(engine, files[-1], encoding)), files) for files in paths.families(logs)]
    # Where nothing else lists what was shown, a file of unknown columns may, once they are mapped.
    has_impressions = any(guessed.input == "impressions" and guessed.columns for guessed, _ in guesses)
    found: dict[str, _Log] = {}
    left_out: list[Path] = []
    for guessed, files in guesses:
        if has_impressions and not guessed.columns:
            left_out += files
        else:
            found.setdefault(guessed.input, _Log(guessed)).files += files
    return found, left_out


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


def _section(draft: _Draft, guessed: Guess, path: str, strays: list[Path], encoding: str) -> None:
    name, lines = guessed.input, draft.sections
    doubt = f"NOT EXACT: it also matches {_named(strays)}; move the files apart" if strays else ""
    lines += ["", f"[{name}]", f"path = {_toml(path)}" + (doubt and f"  # {_comment(doubt)}")]
    draft.note(name, "path", path, doubt or "from its columns")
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


def _named(files: list[Path]) -> str:
    return listed(shown_path(file, Path.cwd()) for file in files)


def _toml(value: object) -> str:
    """JSON's strings, numbers and arrays are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)
