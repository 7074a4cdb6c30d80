"""Runs of whole days, and when a day begins."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import TypeAlias

from rankwh.results import limits
from rankwh.results.errors import InputError

Day: TypeAlias = date | str


@dataclass(frozen=True)
class Span:
    """The days from `first` to `last`, both included."""

    first: date
    last: date

    @classmethod
    def parse(cls, first: Day, last: Day | None = None) -> "Span":
        span = cls(parse_day(first), parse_day(last or first))
        if span.last < span.first:
            raise InputError(f"the range ends ({span.last}) before it starts ({span.first}). Swap the dates.")
        if len(span) > limits.DAYS:
            raise InputError(f"the range has {len(span):,} days; the limit is {limits.DAYS:,}. Split it.")
        return span

    def widened(self, before: int = 0, after: int = 0) -> "Span":
        return Span(self.first - timedelta(days=before), self.last + timedelta(days=after))

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    def __iter__(self) -> Iterator[date]:
        return (self.first + timedelta(days=offset) for offset in range(len(self)))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    @property
    def options(self) -> str:
        """The span as the command line takes it."""
        return f"--date {self.first}" + ("" if self.first == self.last else f" --to {self.last}")


def parse_day(day: Day) -> date:
    try:
        parsed = date.fromisoformat(day) if isinstance(day, str) else day
    except ValueError:
        raise InputError(f"'{day}' is not a date. Write it as YYYY-MM-DD, such as 2023-07-15.") from None
    if not 1971 <= parsed.year <= 2200:
        raise InputError(f"{parsed} is outside the years 1971 to 2200. Check the date.")
    return parsed.date() if isinstance(parsed, datetime) else parsed


def zone_named(name: str) -> tzinfo:
    """A time zone under DuckDB's rules. Python's own may be of another year, and would put midnight elsewhere."""
    return UTC if name == "UTC" else _Zone(name)


@dataclass(frozen=True)
class _Zone(tzinfo):
    name: str

    def utcoffset(self, dt: datetime | None) -> timedelta | None:
        if dt is None:
            return None
        local = dt.replace(tzinfo=None)
        around = [self._offset_at(local + timedelta(days=days)) for days in (-1, 1)]
        fitting = {offset for offset in around if self._offset_at(local - offset) == offset}
        # In an hour that is skipped or comes twice, `fold` picks the offset before or after the change.
        return fitting.pop() if len(fitting) == 1 else around[dt.fold]

    def fromutc(self, dt: datetime) -> datetime:
        offset = self._offset_at(dt.replace(tzinfo=None))
        return (dt + offset).replace(fold=int(self.utcoffset(dt + offset) != offset))

    def dst(self, dt: datetime | None) -> None:
        return None

    def tzname(self, dt: datetime | None) -> str:
        return self.name

    def _offset_at(self, instant: datetime) -> timedelta:
        changes = _offset_changes(self.name, instant.year)
        return changes[bisect_right(changes, instant, key=lambda change: change[0]) - 1][1]


@cache
def _offset_changes(zone: str, year: int) -> list[tuple[datetime, timedelta]]:
    """Each offset of a year, beside the time in UTC from which it holds."""
    import duckdb

    sql = """select utc, timezone($zone, make_timestamptz(epoch_us(utc))) - utc as shift
        from range($first, $first + interval 1 year, interval 15 minutes) as quarters (utc)
        qualify shift is distinct from lag(shift) over (order by utc)
        order by utc"""
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            return connection.execute(sql, {"zone": zone, "first": datetime(year, 1, 1)}).fetchall()
    except duckdb.NotImplementedException:
        raise InputError(f"DuckDB does not know the time zone {zone}. Upgrade it, or name another zone.") from None


def start_of(day: date, zone: tzinfo) -> datetime:
    """The day's first instant, in UTC without a zone, as the tables hold times."""
    return datetime.combine(day, time(), zone).astimezone(UTC).replace(tzinfo=None)


def spans_of(days: Iterable[date]) -> list[Span]:
    """The days as runs without gaps, in order."""
    spans: list[Span] = []
    for day in sorted(days):
        if spans and day in spans[-1].widened(after=1):
            spans[-1] = Span(spans[-1].first, day)
        else:
            spans.append(Span(day, day))
    return spans
