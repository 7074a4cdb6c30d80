"""Runs of whole days."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TypeAlias

from rankwh import limits
from rankwh.errors import InputError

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
