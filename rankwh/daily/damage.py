"""Which days a damaged file bears on, so that it holds up no others."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time

from rankwh.engines import Engine
from rankwh.package.days import Span
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError
from rankwh.settings import Settings

# As in 2023-07-15, 20230715, 2023/07/15 and year=2023/month=07/day=15.
_DATE = r"(?<!\d)((?:19|20)\d\d)[-_./]?(?:month=)?(\d\d)[-_./]?(?:day=)?(\d\d)(?:\d\d){0,3}(?!\d)"


@dataclass(frozen=True)
class Damage:
    file: str
    message: str  # the cause and the remedy
    days: Span | None = None  # those that it has lost rows of, if its other rows tell


def pinned(
    engine: Engine, package: Package, dated: Mapping[str, date], typed: str, damages: list[Damage]
) -> list[tuple[Span, str]]:
    """Each message with its days: the one in the file's name, or else those of its rows. With neither, it is an error.

    `dated` has the days that {date} tells of the input's files, and `typed` is a query of all that was read of it.
    """
    named = {damage.file: day for damage in damages if (day := _day_in(damage.file))}
    if dated or not (named and _names_tell_days(engine, package, typed)):
        named = dict(dated)
    found = []
    for damage in damages:
        days = Span(day, day) if (day := named.get(damage.file)) else damage.days
        if days is None:
            raise InputError(damage.message)
        found.append((days, damage.message))
    return found


def days_held_open(package: Package, settings: Settings, days: Span) -> Iterator[date]:
    """The days around a damaged file whose figures may change once it is mended.

    Earlier lists earn its events, or compete with its lists. Later ones do so only for events that go by person;
    or they are in the file, if it is of a day in UTC, which ends later than the team's.
    """
    window = max(1, package.macros.whole_days(settings.attribution_hours))
    next_day = days.widened(after=1).last
    is_ahead_of_utc = settings.start_of(next_day) < datetime.combine(next_day, time())
    after = window if package.variables.get("events_by_user_id") else int(is_ahead_of_utc)
    return (day for day in days.widened(window, after) if day not in days)


def _day_in(name: str) -> date | None:
    """The day that a path names, if it names just one."""
    days = set()
    for parts in re.findall(_DATE, name):
        with suppress(ValueError):
            days.add(date(*map(int, parts)))
    return days.pop() if len(days) == 1 else None


def _names_tell_days(engine: Engine, package: Package, typed: str) -> bool:
    """A date in a name may be that of the export. It is believed if most rows in such files are of their file's day."""
    rows = [(row, _day_in(row["file"])) for row in engine.rows(package.query("reading/file_days", source=typed))]
    return sum(int(row["row_count"]) * (1 if row["day"] == day else -1) for row, day in rows if day) > 0
