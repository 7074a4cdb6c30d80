"""What a page covers: an address, checked against the warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from rankwh.dashboard.address import Address, BadAddress
from rankwh.dashboard.snapshot import Snapshot
from rankwh.package.days import Span, parse_day
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Rows
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import PUBLISHED, Note, status_notes
from rankwh.warehouse.rules import days_through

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
    period: Selection  # the days of the trends and the comparison
    focus: Span  # the days that are drilled into: the last of the period or, on a served page, all of a range
    days_of: DaysOf
    models: list[str]  # those that are drawn, in the order of their colours
    measure: Measure
    dimension: str | None
    notes: list[str]  # on the models
    warnings: list[Note]  # on the days, and shown above every page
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
            ("period", focus, is_range), lambda: _period(snapshot.selection, focus, is_range)
        )
        # With no date, the page is of the latest published day, which may not be the latest that was tried.
        later = [] if address.date or address.to else [day for day in warehouse.commits if day > last]
        told = [*status_notes(period.statuses, later), *period.notes]
        warnings = [note for note in told if note.status != "provisional"]
        with blamed_on_the_address():
            measure = period.measure(address.metric or period.ndcg)
            also = ["model", *filter(None, [period.query_column])]
            dimension = period.dimension(address.dimension, days, also=also) if address.dimension else None
        if address.model and address.model not in days_of:
            raise BadAddress(period.no_requests("model", address.model, days_of))
        models = _in_order(period, days_of)[:MOST_MODELS]
        if address.model and address.model not in models:
            models[-1] = address.model
        if len(days_of) > len(models) and not address.model:
            notes = [*notes, f"The charts show {len(models)} of the {len(days_of):,} models."]
        focus = Span(last, last) if is_report else focus
        scope = cls(snapshot, address, period, focus, days_of, models, measure, dimension, notes, warnings, is_report)
        scope._check_place()
        return scope

    def _check_place(self) -> None:
        address, span = self.address, self.period.span
        if address.segment and not self.dimension:
            raise BadAddress("a segment belongs to a dimension. Name that too, as in dimension=category&segment=books.")
        if address.query and not self.query_column:
            raise BadAddress("the tables have no query. Map that column of the impressions, and rebuild the days.")
        for column, value in self.place.items():
            with self.period.having({column: value}).connect("recommendation_metrics") as engine:
                is_found = engine.execute("select 1 from recommendation_metrics limit 1")
            if not is_found:
                raise BadAddress(f"no request in {span} has the {column} '{value}'. Check its spelling and its case.")

    @property
    def day(self) -> date:
        return self.focus.last

    @property
    def query_column(self) -> str | None:
        return self.period.query_column

    @property
    def place(self) -> dict[str, str]:
        """The segment and the query that the page is about, by column."""
        pairs = [(self.dimension, self.address.segment), (self.query_column, self.address.query)]
        return {column: value for column, value in pairs if column and value}

    @property
    def selection(self) -> Selection:
        """The requests of the page's model, segment and query, on the days of its focus."""
        model = {"model": self.address.model} if self.address.model else {}
        return self.period.during(self.focus, PUBLISHED).having(self.place | model)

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
        with self.period.connect(*tables, days=days) as engine:
            return engine.rows(self.period.package.query(f"dashboard/{query}", **values))


@contextmanager
def blamed_on_the_address() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadAddress(str(error)) from None


def _period(selection: Selection, focus: Span, is_range: bool) -> tuple[Selection, DaysOf, list[str]]:
    """A range, or else the recent days, back to the last one that was built under other settings."""
    span = focus if is_range else focus.widened(before=DAYS - 1)
    alike = selection.during(span, PUBLISHED).days
    stale = [day for day in selection.days if span.first <= day < focus.first and day not in alike]
    notes = [f"Left out: days up to {stale[-1]} were built under other settings."] if stale else []
    first = min(day for day in selection.statuses if day in span and (not stale or day > stale[-1]))
    period = selection.asked_for(Span(first, span.last))
    with period.connect("daily_metrics") as engine:
        days_of = {model: set(days) for model, days in engine.execute(period.package.query("dashboard/models"))}
    if period.where and not days_of:
        raise InputError(f"no request of {period.span} meets --where. It is: {period.where}")
    plan = period.settings.experiment
    if not plan.arms and (absent := [model for model in plan.shares if model not in days_of]):
        notes.append(f"Planned under [experiment], but without requests: {listed(absent)}.")
    return period, days_of, notes


def _in_order(period: Selection, days_of: DaysOf) -> list[str]:
    """The planned models, then the busiest of those still running. Of an unplanned pair, the older is the baseline."""
    planned = [model for model in period.settings.experiment.shares if model in days_of]
    others = sorted((model for model in days_of if model not in planned), key=lambda m: max(days_of[m]), reverse=True)
    others.sort(key=lambda model: model == period.settings.bias.shuffled)
    if not planned and period.settings.bias.shuffled not in others[:2]:
        others[:2] = sorted(others[:2], key=lambda model: (min(days_of[model]), model))
    return planned + others
