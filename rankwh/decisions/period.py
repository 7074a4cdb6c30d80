"""The published days that a question is asked of, and the later days in which their users are followed."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass, replace
from datetime import date, timedelta

from rankwh.daily.models import for_days
from rankwh.engines import DuckDB
from rankwh.package.days import Span, spans_of
from rankwh.results import limits
from rankwh.results.errors import InputError, count_of, listed
from rankwh.warehouse.built import Built
from rankwh.warehouse.rules import current_runs, require_same_rules, under_present_rules
from rankwh.warehouse.store import Warehouse

_DOUBTFUL = "published with --force, or with a hole in the logs"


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
            f"no user's {self.length}-day window has closed. That takes {listed(spans_of(self.missing))}, final, sound "
            "and built under these settings. Wait for those days, or lower retention_days under [experiment]."
        )


class Period(Built):
    def __init__(self, warehouse: Warehouse, span: Span) -> None:
        super().__init__(warehouse)
        self.span = span
        self.days = warehouse.days_in(span)
        self.runs = require_same_rules(warehouse, self.days)
        self.package = for_days(self.package, span)

    def without_doubtful_days(self) -> "Period":
        """The period that a verdict may rest on."""
        sound = copy(self)
        sound.days = self.sound_days(self.days)
        if not sound.days:
            raise InputError(
                f"no verdict can rest on {listed(spans_of(self.days))}: {_DOUBTFUL}.\n"
                "The table daily_health says why. Mend the logs and build again, or choose other days."
            )
        return sound

    def connect(self, *tables: str, also: Iterable[date] = ()) -> AbstractContextManager[DuckDB]:
        return self.warehouse.connect(tables, sorted({*self.days, *also}))

    def window(self, length: int | None = None, baseline: int = 1) -> Window:
        """A window has closed once each of its days is final: a missing day would pass for absence."""
        length = self.settings.experiment.retention_days if length is None else length
        if not (1 <= length <= limits.DAYS and 1 <= baseline <= limits.DAYS):
            raise InputError(f"--retention-days and --baseline-days run from 1 to {limits.DAYS:,}.")
        end = baseline - 1 + length
        reach = self.span.widened(after=end)
        runs = under_present_rules(self.warehouse, current_runs(self.warehouse, reach))
        settled = set(self.sound_days([day for day, run in runs.items() if run["is_final"]]))
        stretches = spans_of(settled)
        closed = [day for day in self.days if any(day in each and day + timedelta(end) in each for each in stretches)]
        earliest = Span(self.days[0], self.days[0]).widened(after=end)
        return Window(baseline, length, closed, [day for day in earliest if day not in settled])

    def cautions(self) -> list[str]:
        cautions = []
        if missing := [day for day in self.span if day not in self.runs]:
            cautions.append(f"Missing days: nothing is published for {listed(spans_of(missing))}.")
        if doubtful := self.runs.keys() - self.days:
            cautions.append(f"Doubtful days are left out: {listed(spans_of(doubtful))} ({_DOUBTFUL}).")
        if provisional := [day for day in self.days if not self.runs[day]["is_final"]]:
            cautions.append(
                f"Provisional: {count_of(len(provisional), 'day')} ({listed(spans_of(provisional))}) "
                "may still gain events, late purchases above all."
            )
        return cautions
