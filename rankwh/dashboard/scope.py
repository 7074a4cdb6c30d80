"""What a page covers: an address, checked against the warehouse."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from operator import itemgetter
from typing import Any, TypeVar

from rankwh.dashboard.address import Address, BadAddress, UnknownQuery
from rankwh.dashboard.baseline import baseline_first
from rankwh.dashboard.snapshot import Snapshot
from rankwh.exploring.explaining import find_request
from rankwh.package.days import Span, parse_day
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import PUBLISHED, Note, status_notes
from rankwh.warehouse.rules import days_through

T = TypeVar("T")

# Enough for a month of users to have been followed for a month.
DAYS = 60
MOST_MODELS = 6
# A mean over fewer requests than this is shown as resting on too little.
FEW_REQUESTS = 30
# A spreadsheet holds little more.
_MOST_DOWNLOADED = 1_000_000

# What a template needs for one part of a page. If it has `lacking`, that says why there is nothing to show.
Part = dict[str, Any]
# The days on which each model or arm ran, the busiest first.
DaysOf = dict[str, set[date]]


@dataclass(frozen=True)
class Scope:
    snapshot: Snapshot
    address: Address
    period: Selection  # the days of the trends and the comparison, on one surface
    span: Span  # the day or the range that was asked for
    focus: Span  # the days that are drilled into: all of the span or, in the report, its last
    days_of: DaysOf
    models: list[str]  # those that are drawn, in the order of their colours
    measure: Measure
    dimension: str | None
    notes: list[str]  # on the models
    warnings: list[Note]  # on the days, and shown above every page
    later: list[date]  # the refused days that a page of the latest day stands in for
    is_report: bool
    accepted: Collection[str] = PUBLISHED  # the statuses of the days that are drilled into

    @classmethod
    def of(cls, snapshot: Snapshot, address: Address, *, is_report: bool = False) -> "Scope":
        warehouse = snapshot.warehouse
        with blamed_on_the_address():
            last = parse_day(address.to or address.date or warehouse.days[-1])
            span = Span.parse(address.date or last, last)
            days = days_through(warehouse, span)
            surface = _surface(snapshot, address, span)
        address = address.but(surface=surface.surface)
        period, days_of, notes = snapshot.remember(
            ("period", surface.surface, span, address.is_range), lambda: _period(surface, span, address.is_range)
        )
        # With no date, the page is of the latest published day, which may not be the latest that was tried.
        later = [] if address.date or address.to else [day for day in warehouse.commits if day > last]
        unbuilt = [day for day in span if day not in period.span]
        told = [*status_notes(period.statuses, [*unbuilt, *later]), *period.notes]
        warnings = worth_a_warning(told)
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
        focus = Span(last, last) if is_report else span
        scope = cls(
            snapshot,
            address,
            period,
            span,
            focus,
            days_of,
            models,
            measure,
            dimension,
            notes,
            warnings,
            later,
            is_report,
        )
        scope._check_place()
        return scope

    def _check_place(self) -> None:
        address, span = self.address, self.period.span
        if address.segment and not self.dimension:
            raise BadAddress("a segment belongs to a dimension. Name that too, as in dimension=category&segment=books.")
        if address.query:
            self.require_queries()
        for column, value in self.place.items():
            with self.period.having({column: value}).connect("recommendation_metrics") as engine:
                is_found = engine.execute("select 1 from recommendation_metrics limit 1")
            if not is_found:
                kind = UnknownQuery if column == self.query_column else BadAddress
                raise kind(f"no request in {span} has the {column} '{value}'. Check its spelling and its case.")

    def require_queries(self) -> None:
        if self.period.query_column and not self.query_column:
            raise BadAddress(f"the surface '{self.period.surface}' has no queries. Choose another.")
        if not self.query_column:
            raise BadAddress("the tables have no query. Map that column of the impressions, and rebuild the days.")

    @property
    def day(self) -> date:
        return self.focus.last

    @property
    def query_column(self) -> str | None:
        """None too on a surface that has no queries."""

        def find() -> str | None:
            with self.period.connect("recommendation_metrics") as engine:
                is_found = engine.execute("select 1 from recommendation_metrics where query is not null limit 1")
            return self.period.query_column if is_found else None

        if not (self.period.surface and self.period.query_column):
            return self.period.query_column
        return self.remember(("query", self.period.span), find)

    @property
    def place(self) -> dict[str, str]:
        """The segment and the query that the page is about, by column."""
        pairs = [(self.dimension, self.address.segment), (self.query_column, self.address.query)]
        return {column: value for column, value in pairs if column and value}

    @property
    def selection(self) -> Selection:
        """The requests of the page's model, segment and query, on the days of its focus."""
        return self.narrowed(self.period.during(self.focus, self.accepted))

    def narrowed(self, selection: Selection) -> Selection:
        return selection.having(self.place | ({"model": self.address.model} if self.address.model else {}))

    def doubtful(self, days: Span) -> list[date]:
        return [day for day in self.period.days if day in days and self.period.statuses[day].status == "doubtful"]

    @property
    def drawn(self) -> list[str]:
        return [self.address.model] if self.address.model else self.models

    @property
    def ranked(self) -> list[str]:
        """The drawn models without the shuffled one, whose few and poor lists would stretch a chart's scale."""
        return [model for model in self.drawn if model != self.period.settings.bias.shuffled] or self.drawn

    @property
    def surfaces(self) -> list[str]:
        """All that there are to choose from."""
        return list(self.snapshot.selection.served) if self.period.surface else []

    def on(self, surface: str) -> "Scope":
        return replace(Scope.of(self.snapshot, self.address.on(surface), is_report=self.is_report), span=self.span)

    def within(self, dimension: str | None, segment: str | None, model: str | None = None) -> "Scope":
        address = self.address.but(dimension=dimension, segment=segment, model=self.address.model or model)
        return replace(self, address=address, dimension=dimension)

    def most(self, rows: int) -> int:
        """A table shows so many rows, and its download has them all."""
        return _MOST_DOWNLOADED if self.address.format else rows

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        return self.snapshot.remember((self.period.surface, key), work)

    def rows(self, query: str, *tables: str, days: list[date] | None = None, **values: object) -> Rows:
        """A query of sql/queries/dashboard, by default over all the days of the period."""
        with self.period.connect(*tables, days=days) as engine:
            return engine.rows(self.period.package.query(f"dashboard/{query}", **values))

    def titled(self, rows: list[Row]) -> list[Row]:
        """Each row with the `title` of its item, or None."""
        titles = self.period.during(self.focus, PUBLISHED).titles(row["item_id"] for row in rows)
        return [row | {"title": titles.get(row["item_id"])} for row in rows]


def grouped(rows: Iterable[Row], *columns: str) -> defaultdict[Any, list[Row]]:
    groups, key = defaultdict(list), itemgetter(*columns)
    for row in rows:
        groups[key(row)].append(row)
    return groups


@contextmanager
def blamed_on_the_address() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadAddress(str(error)) from None


def _surface(snapshot: Snapshot, address: Address, span: Span) -> Selection:
    """The surface that the address names, or that of its list, or else the usual one of those with its models."""
    site, name = snapshot.selection, address.surface
    if not name and site.settings.surfaces is not None and (served := site.served):
        # A name that is no model anywhere is a slip, or an arm, and the page knows better what to say of it.
        models = {address.model, address.a, *address.b} & set().union(*served.values())
        fitting = [each for each, own in served.items() if models <= own]
        if address.request:
            name = find_request(site.during(span, PUBLISHED), address.request)["surface"]
        elif site.settings.default_surface in fitting or not fitting:
            name = site.on(None, models).surface
        else:
            name = fitting[0]
    return snapshot.remember(("surface", name), lambda: site.on(name)) if name else site


def worth_a_warning(notes: list[Note]) -> list[Note]:
    """The latest days are always provisional, and a tag says so."""
    return [note for note in notes if note.status != "provisional"]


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
    plan = period.settings.experiment
    # A plan for the whole site need not be meant for each of its surfaces.
    is_meant = not period.surface or plan.shares.keys() & days_of.keys()
    if is_meant and not plan.arms and (absent := [model for model in plan.shares if model not in days_of]):
        notes.append(f"Planned under [experiment], but without requests: {listed(absent)}.")
    return period, days_of, notes


def _in_order(period: Selection, days_of: DaysOf) -> list[str]:
    """The planned models, then the busiest of those still running. Of an unplanned pair, the baseline comes first."""
    planned = [model for model in period.settings.experiment.shares if model in days_of]
    others = sorted((model for model in days_of if model not in planned), key=lambda m: max(days_of[m]), reverse=True)
    others.sort(key=lambda model: model == period.settings.bias.shuffled)
    if not planned:
        ranked = [model for model in others if model != period.settings.bias.shuffled]
        running = ranked[:2] + [model for model in ranked[2:] if max(days_of[model]) == max(days_of[ranked[0]])]
        others[: len(running)] = baseline_first(running, days_of)
    return planned + others
