"""What a page covers: an address, checked against the warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from rankwh.dashboard.address import Address, BadAddress
from rankwh.dashboard.snapshot import Snapshot
from rankwh.decisions.period import Period
from rankwh.package.days import Span, parse_day
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, listed, suggestion
from rankwh.results.rows import Rows
from rankwh.selection.conditions import Selection, query_column
from rankwh.warehouse.rules import current_runs, days_through, under_present_rules
from rankwh.warehouse.store import Warehouse

# Enough for a month of users to have been followed for a month.
DAYS = 60
MOST_MODELS = 6
# A mean over fewer requests than this is shown as resting on too little.
FEW_REQUESTS = 30

# What a template needs for one part of a page. If it has `lacking`, that says why there is nothing to show.
Part = dict[str, Any]
# The days on which each model or arm ran, the busiest first.
DaysOf = dict[str, set[date]]


@dataclass(frozen=True)
class Scope:
    snapshot: Snapshot
    address: Address
    period: Period  # the days of the trends and the comparison
    focus: Span  # the days that are drilled into: the last of the period or, on a served page, all of a range
    days_of: DaysOf
    models: list[str]  # those that are drawn, in the order of their colours
    measure: Measure
    dimension: str | None
    notes: list[str]
    is_report: bool

    @classmethod
    def of(cls, snapshot: Snapshot, address: Address, *, is_report: bool = False) -> "Scope":
        warehouse = snapshot.warehouse
        with blamed_on_the_address():
            last = parse_day(address.to or address.date or warehouse.days[-1])
            focus = Span.parse(address.date or last, last)
            days = days_through(warehouse, focus)
        is_range = bool(address.date and address.to)
        period, days_of, notes = snapshot.remember(
            ("period", focus, is_range), lambda: _period(warehouse, days, is_range)
        )
        with blamed_on_the_address():
            measure = period.measure(address.metric or period.ndcg)
            also = ["model", *filter(None, [query_column(period)])]
            dimension = period.dimension(address.dimension, days, also=also) if address.dimension else None
        if address.model and address.model not in days_of:
            raise BadAddress(
                f"model '{address.model}' has no requests in {period.span}. {suggestion(address.model, days_of)}"
            )
        models = _in_order(period, days_of)[:MOST_MODELS]
        if address.model and address.model not in models:
            models[-1] = address.model
        if len(days_of) > len(models) and not address.model:
            notes = [*notes, f"The charts show {len(models)} of the {len(days_of):,} models."]
        focus = Span(last, last) if is_report else focus
        scope = cls(snapshot, address, period, focus, days_of, models, measure, dimension, notes, is_report)
        scope._check_place()
        return scope

    def _check_place(self) -> None:
        address, span = self.address, self.period.span
        if address.segment and not self.dimension:
            raise BadAddress("a segment belongs to a dimension. Name that too, as in dimension=category&segment=books.")
        if address.query and not self.query_column:
            raise BadAddress("the tables have no query. Map that column of the impressions, and rebuild the days.")
        for column, value in self.place.items():
            condition, _ = Selection({column: value}).condition([])
            if not self.rows("any_request", "recommendation_metrics", condition=condition):
                raise BadAddress(f"no request in {span} has the {column} '{value}'. Check its spelling and its case.")

    @property
    def day(self) -> date:
        return self.focus.last

    @property
    def focus_days(self) -> list[date]:
        return [day for day in self.period.days if day in self.focus]

    @property
    def query_column(self) -> str | None:
        return query_column(self.period)

    @property
    def place(self) -> dict[str, str]:
        """The segment and the query that the page is about, by column."""
        pairs = [(self.dimension, self.address.segment), (self.query_column, self.address.query)]
        return {column: value for column, value in pairs if column and value}

    @property
    def selection(self) -> Selection:
        return Selection(self.place | ({"model": self.address.model} if self.address.model else {}))

    @property
    def drawn(self) -> list[str]:
        return [self.address.model] if self.address.model else self.models

    @property
    def ranked(self) -> list[str]:
        """The drawn models without the shuffled one, whose few and poor lists would stretch a chart's scale."""
        return [model for model in self.drawn if model != self.period.settings.bias.shuffled] or self.drawn

    def within(self, dimension: str | None, segment: str | None, model: str | None = None) -> "Scope":
        address = self.address.but(dimension=dimension, segment=segment, model=self.address.model or model)
        return replace(self, address=address, dimension=dimension)

    def rows(self, query: str, *tables: str, days: list[date] | None = None, **values: object) -> Rows:
        """A query of sql/queries/dashboard, by default over all the days of the period."""
        with self.period.warehouse.connect(tables, self.period.days if days is None else days) as engine:
            return engine.rows(self.period.package.query(f"dashboard/{query}", **values))


@contextmanager
def blamed_on_the_address() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadAddress(str(error)) from None


def _period(warehouse: Warehouse, days: list[date], is_range: bool) -> tuple[Period, DaysOf, list[str]]:
    days, notes = (days, []) if is_range else _leading_up_to(warehouse, days[-1])
    period = Period(warehouse, Span(days[0], days[-1]))
    with period.connect("daily_metrics") as engine:
        days_of = {model: set(days) for model, days in engine.execute(period.package.query("dashboard/models"))}
    plan = period.settings.experiment
    if not plan.arms and (absent := [model for model in plan.shares if model not in days_of]):
        notes.append(f"Planned under [experiment], but without requests: {listed(absent)}.")
    return period, days_of, notes


def _leading_up_to(warehouse: Warehouse, day: date) -> tuple[list[date], list[str]]:
    """The recent days, back to the last one that was built under other settings."""
    runs = current_runs(warehouse, Span(day, day).widened(before=DAYS - 1))
    alike = under_present_rules(warehouse, runs)
    stale = [each for each in runs if each not in alike and each < day]
    notes = [f"Left out: days up to {stale[-1]} were built under other settings."] if stale else []
    return [each for each in runs if not stale or each > stale[-1]], notes


def _in_order(period: Period, days_of: DaysOf) -> list[str]:
    """The planned models, then the busiest of those still running. Of an unplanned pair, the older is the baseline."""
    planned = [model for model in period.settings.experiment.shares if model in days_of]
    others = sorted((model for model in days_of if model not in planned), key=lambda m: max(days_of[m]), reverse=True)
    others.sort(key=lambda model: model == period.settings.bias.shuffled)
    if not planned and period.settings.bias.shuffled not in others[:2]:
        others[:2] = sorted(others[:2], key=lambda model: (min(days_of[model]), model))
    return planned + others
