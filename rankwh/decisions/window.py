"""The days after their first in which users are followed, to see whether they come back."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from rankwh.package.days import Span, spans_of
from rankwh.results import limits
from rankwh.results.errors import InputError, count_of, listed
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import FINAL


@dataclass(frozen=True)
class Window:
    """A user is measured for `baseline` days from their first, then followed for `length` days.

    They are retained if they come back in the last week of those, which evens out the weekdays.
    """

    baseline: int
    length: int
    first_days: list[date]  # those whose window has closed
    missing: list[date]  # what keeps the earliest window open
    gaps: tuple[date, ...] = ()  # days on which some users' returns cannot be seen

    @classmethod
    def of(cls, selection: Selection, length: int | None = None, baseline: int = 1) -> "Window":
        """A window has closed once each of its days is final: a missing day would pass for absence."""
        length = selection.settings.experiment.retention_days if length is None else length
        if not (1 <= length <= limits.DAYS and 1 <= baseline <= limits.DAYS):
            raise InputError(f"--retention-days and --baseline-days run from 1 to {limits.DAYS:,}.")
        days, end = selection.days, baseline - 1 + length
        settled = selection.during(selection.span.widened(after=end), FINAL).days
        stretches = spans_of(settled)
        closed = [day for day in days if any(day in each and day + timedelta(end) in each for each in stretches)]
        earliest = Span(days[0], days[0]).widened(after=end)
        return cls(baseline, length, closed, sorted({*earliest} - {*settled}))

    def without(self, gaps: list[date]) -> "Window":
        """For the users whose return could not have fallen on these days."""
        spoils = {
            gap: [day for day in self.first_days if self.returns_from <= (gap - day).days <= self.end] for gap in gaps
        }
        kept = sorted(set(self.first_days).difference(*spoils.values()))
        return replace(self, first_days=kept, gaps=tuple(gap for gap in gaps if spoils[gap]))

    @property
    def end(self) -> int:
        """In days after the first, like `returns_from`."""
        return self.baseline - 1 + self.length

    @property
    def returns_from(self) -> int:
        return max(self.baseline, self.end - 6)

    @property
    def days(self) -> set[date]:
        return {day for span in spans_of(self.first_days) for day in span.widened(after=self.end)}

    @property
    def baseline_days(self) -> list[date]:
        return [day for span in spans_of(self.first_days) for day in span.widened(after=self.baseline - 1)]

    @property
    def why_open(self) -> str:
        if not self.missing:
            return f"no user of these models began early enough to be followed for {count_of(self.length, 'day')}."
        return (
            f"no user's {self.length}-day window has closed. That takes {listed(spans_of(self.missing))}, final and "
            "built under these settings. Wait for those days, or lower retention_days under [experiment]."
        )
