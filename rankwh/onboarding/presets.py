"""`rankwh preset`, and how `init` knows a standard tracker's log."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

from rankwh.engines import DuckDB
from rankwh.inputs.layout import File, column_key
from rankwh.inputs.sources import reading_of
from rankwh.onboarding.guesses import Guess, surfaces_in, types_of
from rankwh.onboarding.sample import Sample
from rankwh.package.days import Span
from rankwh.results.errors import InputError, suggestion
from rankwh.settings import Settings
from rankwh.settings.presets import PRESETS, read_preset


def preset(name: str) -> str:
    """The text of a built-in preset. Saved as a .toml file and changed, it can be named in the preset's place."""
    if name not in PRESETS:
        raise InputError(f"'{name}' is no preset. {suggestion(name, PRESETS)}")
    return PRESETS[name].read_text(encoding="utf-8")


def recognised(sample: Sample) -> list[Guess]:
    """The inputs that the first preset to fit can read from a sample."""
    keys = set(map(column_key, sample.columns))
    for name in PRESETS:
        sections = read_preset(name)
        fitting = [key for key in sections if keys.issuperset(map(column_key, sections[key]["recognised_by"]))]
        if guesses := [guessed for section in fitting if (guessed := _tried(sample, name, section))]:
            return guesses
    return []


def recognised_without_header(engine: DuckDB, file: File) -> list[Guess]:
    for name in PRESETS:
        if header := read_preset(name)["impressions"].get("header"):
            with suppress(InputError):
                return recognised(Sample.of(engine, replace(file, header=tuple(header))))
    return []


def _tried(sample: Sample, name: str, section: str) -> Guess | None:
    """A preset fits if it gets sound rows out of the sample."""
    engine, given, how = sample.engine, {"path": "log", "preset": name}, "recognised by its columns"
    settings = Settings.model_validate({"impressions": {"path": "log"}, "events": {"path": "log"}, section: given})
    try:
        reading = reading_of(settings, section, Span(date.min, date.max))
        if not set(map(column_key, reading.mapping["ts"].columns)) & set(map(column_key, sample.columns)):
            return Guess(section, sample, {}, ["ts"], options={"preset": (name, how)}, implied=list(reading.mapping))
        engine.table("tried", sample.read(reading))
    except InputError:
        return None
    day = engine.value("select mode(ts::date) from tried where item_id is not null and problem is null")
    if day is None:
        return None
    guessed = Guess(section, sample, {}, day=day, implied=list(settings.inputs[section].columns))
    guessed.options["preset"] = (name, how)
    if section == "events":
        mapped = [key.lower() for key in settings.events.types] if settings.events else []
        counted = (
            "select event_type from tried where event_type || item_id is not null group by 1 order by count(*) desc, 1"
        )
        guessed.types = types_of(
            each for (each,) in engine.execute(f"{counted} limit 40") if each.lower() not in mapped
        )
    else:
        _look_at_lists(guessed)
    return guessed


def _look_at_lists(guessed: Guess) -> None:
    engine = guessed.sample.engine
    present = engine.types("from tried")
    engine.view("listed", "from tried" if "query" in present else "select *, null as query from tried")
    guessed.has_sessions = bool(engine.value("select count(query) from listed"))
    if "list_name" in present and len(names := surfaces_in(guessed.sample, "from listed", "list_name")) > 1:
        guessed.surfaces = names
    if engine.value("select min(position) = 0 from tried"):
        tops = "select min(position) as top from tried group by request_id"
        how = "guessed: the log has position 0"
        if engine.value(f"select avg((top = 1)::int) > 0.2 from ({tops})"):
            how = "NOT KNOWN: some lists count from 0, and some from 1; keep one kind with `where`"
        guessed.options["first_position"] = (0, how)
