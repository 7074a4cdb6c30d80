"""`rankwh init`: settings drafted from the user's own files, with every guess in the open."""

import json
import re
import shlex
import textwrap
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from rankwh.engines.duck import DuckDB, scratch_engine
from rankwh.inputs.fetching import Need, fetch
from rankwh.inputs.files import Entry
from rankwh.inputs.layout import File
from rankwh.inputs.scan import naming_damage
from rankwh.inputs.sources import FIELDS
from rankwh.inputs.stores import shown_address
from rankwh.onboarding import paths
from rankwh.onboarding.guesses import Guess, is_allowed
from rankwh.onboarding.presets import recognised, recognised_without_header
from rankwh.onboarding.sample import TRIAL_ROWS, Sample
from rankwh.onboarding.streams import by_lists, guess
from rankwh.onboarding.trial import days_around, trial
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Rows
from rankwh.settings import Input

_SESSION_MEASURES = ["session_success_rate", "reformulation_rate", "requests_per_session"]


@dataclass
class _Log:
    guess: Guess  # of its first family of files
    sample: Sample  # of that family, with the rows of any other input that shares it
    files: list[Entry] = field(default_factory=list)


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
    try:
        Input.is_encoding(encoding)
    except ValueError as error:
        raise InputError(f"--encoding: {error}.") from None
    with scratch_engine() as engine:
        found, left_out = _sort_out(engine, [str(log) for log in logs], encoding)
        draft = _drafted(found, left_out, target.absolute().parent, encoding)
        target.write_text("\n".join(draft.top + draft.sections) + "\n", encoding="utf-8")
        day = found["impressions"].guess.day
        days = str(day or "YYYY-MM-DD")
        remarks: list[str] = []
        if day and not draft.open_points:
            samples = {name: log.sample for name, log in found.items()}
            is_whole = all(len(log.files) == 1 and log.sample.fits_trial for log in found.values())
            result, how, remarks = trial(target, samples, day, is_whole, engine.scratch)
            draft.note("", "trial", result, how)
            span = days_around(target, samples["impressions"], day)
            if len(found["impressions"].files) == 1 and span.first < span.last:
                days = f"{span.first} --to {span.last}"

    option = "" if target == Path("rankwh.toml") else f" --config {shlex.quote(str(target))}"
    first = f"Settle the {draft.open_points} marked NOT" if draft.open_points else "Check the guesses"
    command = f"rankwh metrics{option} --date {days}"
    return Rows(draft.report, notes=[*remarks, f"Wrote {target}. {first}, then run:", command])


def _drafted(found: dict[str, _Log], left_out: list[Entry], folder: Path, encoding: str) -> _Draft:
    if "impressions" not in found:
        raise InputError(
            f"none of the files lists what was shown; they look like {' and '.join(found)}.\n"
            "Add the log of impressions: a request id, a time, and each item with its position."
        )

    impressions = found["impressions"].guess
    if "judgments" in found:
        impressions.need("query")
    draft = _Draft()
    for name in (name for name in FIELDS if name in found):
        path = paths.pattern(found[name].files, folder)
        own = set(found[name].files)
        others = [file for log in found.values() for file in log.files if file not in own]
        _section(draft, found[name].guess, path, paths.matched(path, folder, others + left_out), encoding)
    if left_out:
        draft.note("", "", _named(left_out), "left out: it has the columns of no input")
    if "events" not in found and not impressions.has_outcomes and "judgments" not in found:
        draft.note("events", "path", "", "NOT FOUND: no events, and no outcome such as click in the impressions")
    _top(draft, impressions)
    _surfaces(draft, impressions)
    return draft


def _guesses(engine: DuckDB, entry: Entry, encoding: str) -> tuple[Sample, list[Guess]]:
    [path] = fetch(engine, [entry], Need(rows=TRIAL_ROWS))
    file = File(path, entry.name, encoding)
    try:
        with naming_damage(engine, [file]):
            sample = Sample.of(engine, file)
    except InputError:
        if not (guesses := recognised_without_header(engine, file)):
            raise
        return guesses[0].sample, guesses
    return sample, recognised(sample) or guess(sample)


def _sort_out(engine: DuckDB, logs: list[str], encoding: str) -> tuple[dict[str, _Log], list[Entry]]:
    """The files by input, and those that are no log at all, such as a README."""
    guesses = []
    for files in paths.families(logs):
        sample, inputs = _guesses(engine, paths.typical(files), encoding)
        guesses += [(guessed, sample, files) for guessed in inputs]
    if not any(guessed.input == "impressions" and not guessed.missing for guessed, *_ in guesses):
        guesses = _with_streams(guesses)
    # Where nothing else lists what was shown, a file of unknown columns may, once they are mapped.
    logs_of_lists = [guessed for guessed, *_ in guesses if guessed.input == "impressions" and guessed.is_known]
    # A file of orders has a time and a user too, but it is no log of lists if another file is a whole one.
    has_whole = any(not guessed.missing for guessed in logs_of_lists)
    found: dict[str, _Log] = {}
    left_out: list[Entry] = []
    for guessed, sample, files in guesses:
        is_partial = guessed.input == "impressions" and guessed.missing
        if (logs_of_lists and not guessed.is_known) or (has_whole and is_partial):
            left_out += files
        else:
            found.setdefault(guessed.input, _Log(guessed, sample)).files += files
    return found, left_out


def _with_streams(guesses: list[tuple[Guess, Sample, list[Entry]]]) -> list[tuple[Guess, Sample, list[Entry]]]:
    """Events may hold lists too, such as baskets. So only as a last resort are those taken for what was shown."""
    for guessed, sample, files in guesses:
        if not guessed.implied and (inputs := by_lists(sample)):
            others = [each for each in guesses if each[1] is not sample]
            return [*((each, sample, files) for each in inputs), *others]
    return guesses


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
    if impressions.has_sessions:
        usual = [each["name"] for each in Package().macros.daily_measures()]
        lines = [*textwrap.wrap(_toml(usual)[1:-1] + ",", 100), _toml(_SESSION_MEASURES)[1:-1] + ","]
        draft.top += ["measures = [  # the usual ones, and three of sessions", *(f"    {each}" for each in lines), "]"]
        draft.note("", "measures", "the usual ones, and three of sessions", "guessed: the log has queries")


def _surfaces(draft: _Draft, impressions: Guess) -> None:
    """A list's name may be a surface, or just a category. So those are only offered."""
    if not (names := impressions.surfaces):
        return
    off = "" if "surface" in impressions.columns else "# "
    draft.top.append(f"{off}default_surface = {_toml(names[0])}  # what commands read without --surface")
    about = "Remove each # to keep these lists' figures apart." if off else "Each surface has figures of its own."
    draft.sections += ["", f"# {about} A surface may have its own cutoff, as in k = 3."]
    keys = (name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name) for name in names)
    draft.sections += [f"{off}[surfaces.{key}]" for key in keys]
    how = "unmapped: the lists' names may be surfaces" if off else "guessed"
    draft.note("", "surfaces", listed(names, most=8), how)


def _section(draft: _Draft, guessed: Guess, path: str, strays: list[Entry], encoding: str) -> None:
    name, lines = guessed.input, draft.sections
    doubt = f"NOT EXACT: it also matches {_named(strays)}; move the files apart" if strays else ""
    lines += ["", f"[{name}]", f"path = {_toml(path)}" + (doubt and f"  # {_comment(doubt)}")]
    draft.note(name, "path", shown_address(path), doubt or "from its columns")
    if encoding != "utf-8":
        lines.append(f"encoding = {_toml(encoding)}")
    for key, (value, how) in guessed.options.items():
        lines.append(f"{'# ' if how.startswith('NOT') else ''}{key} = {_toml(value)}  # {how}")
        draft.note(name, key, str(value), how)

    # A list must be named if the file has item_id too, as one stream of lists and events does.
    named = ["items"] if "where" in guessed.options and name == "impressions" else []
    mapped = {key: value for key, value in guessed.columns.items() if value != key or key in named}
    if mapped or guessed.missing or guessed.unmapped:
        lines += ["", f"[{name}.columns]  # each value is a SQL expression"]
        lines.append(f"# The file has: {_comment(listed(guessed.sample.columns, most=30))}")
    for key, expression in guessed.columns.items():
        if key in mapped:
            lines.append(f"{key} = {_toml(expression)}  # guessed")
        draft.note(name, key, expression, "guessed" if key in mapped else "same name")
    for key in guessed.missing:
        lines.append(f'# {key} = "your_column"  # NOT FOUND, and needed')
        draft.note(name, key, "", "NOT FOUND, and needed")
    for column, likeness in guessed.unmapped.items():
        lines.append(f"# Not mapped, but {_comment(column)} looks like {likeness}.")
        draft.note(name, "", column, f"unmapped: it looks like {likeness}")
    _types(draft, guessed)


def _types(draft: _Draft, guessed: Guess) -> None:
    """A type that is none of ours is offered as a signal, in lines that work once their # is removed."""
    name, lines, signals = guessed.input, draft.sections, []
    if guessed.types:
        lines += ["", f"[{name}.types]  # the log's name = click, dwell, watch, favorite, cart or purchase"]
    for theirs, ours in guessed.types.items():
        signal = re.sub(r"[^a-z0-9]+", "_", theirs.lower()).strip("_")
        if ours:
            lines.append(f"{_toml(theirs)} = {_toml(ours)}  # guessed")
        elif is_allowed(signals={signal: "any"}):
            lines.append(f"# {_toml(theirs)} = {_toml(signal)}")
            signals.append(signal)
        else:
            lines.append(f'# {_toml(theirs)} = "click"')
        how = "unknown: it earns nothing until you map it, or make it a signal"
        draft.note(name, f"type {theirs}", ours or "", "guessed" if ours else how)
    if signals:
        lines += ["", "[signals]  # To count a type as a signal of your own, remove its # here and above."]
        lines += [f'# {signal} = "any"' for signal in dict.fromkeys(signals)]


def _named(files: list[Entry]) -> str:
    return listed(file.name for file in files)


def _toml(value: object) -> str:
    """JSON's strings, numbers and arrays are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)
