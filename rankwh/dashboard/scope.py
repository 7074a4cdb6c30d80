"""What a page covers: its days, and the models that it draws."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from rankwh.dashboard.charts import COLOURS
from rankwh.days import Day, Span, parse_day
from rankwh.decisions.comparison import model_days
from rankwh.decisions.period import Period
from rankwh.errors import listed
from rankwh.results import Rows
from rankwh.warehouse.rules import current_runs, days_through, under_present_rules
from rankwh.warehouse.store import Warehouse

# Enough for a month of users to have been followed for a month.
DAYS = 60

# What the template needs for one part of the page. If it has `lacking`, that says why there is nothing to show.
Part = dict[str, Any]


@dataclass(frozen=True)
class Scope:
    period: Period
    days_of: dict[str, set[date]]
    colours: dict[str, str]  # of the models that are drawn; the first two are compared
    notes: list[str]

    @classmethod
    def of(cls, warehouse: Warehouse, first: Day | None, last: Day | None) -> "Scope":
        notes: list[str] = []
        if first and last:
            days = days_through(warehouse, Span.parse(first, last))
        else:
            days, notes = _leading_up_to(warehouse, parse_day(first or last or warehouse.days[-1]))
        period = Period(warehouse, Span(days[0], days[-1]))
        days_of = model_days(period)
        colours = dict(zip(_in_order(period, days_of), COLOURS, strict=False))
        if len(days_of) > len(colours):
            notes.append(f"The charts show {len(colours)} of the {len(days_of):,} models.")
        if absent := [model for model in period.settings.experiment.shares if model not in days_of]:
            notes.append(f"Planned under [experiment], but without requests: {listed(absent)}.")
        return cls(period, days_of, colours, notes)

    @property
    def day(self) -> date:
        return self.period.span.last

    def rows(self, query: str, table: str, **values: object) -> Rows:
        """A query of sql/queries/dashboard, over one table on all the days."""
        with self.period.connect(table) as engine:
            return engine.rows(self.period.package.query(f"dashboard/{query}", **values))


def _leading_up_to(warehouse: Warehouse, day: date) -> tuple[list[date], list[str]]:
    """The recent days, back to the last one that was built under other settings."""
    warehouse.days_in(Span(day, day))
    runs = current_runs(warehouse, Span(day, day).widened(before=DAYS - 1))
    alike = under_present_rules(warehouse, runs)
    stale = [each for each in runs if each not in alike and each < day]
    notes = [f"Left out: days up to {stale[-1]} were built under other settings."] if stale else []
    return [each for each in runs if not stale or each > stale[-1]], notes


def _in_order(period: Period, days_of: dict[str, set[date]]) -> list[str]:
    """The planned models, then the busiest of those still running. Of an unplanned pair, the older is the baseline."""
    planned = [model for model in period.settings.experiment.shares if model in days_of]
    others = sorted((model for model in days_of if model not in planned), key=lambda m: max(days_of[m]), reverse=True)
    if not planned:
        others[:2] = sorted(others[:2], key=lambda model: (min(days_of[model]), model))
    return planned + others
