"""The users of some days, and each metric from their sums."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from rankwh.decisions.metrics import CAPPED, Metric
from rankwh.decisions.window import Window
from rankwh.engines import DuckDB
from rankwh.package.days import Span
from rankwh.selection.selection import VISITS, Selection
from rankwh.selection.statuses import SOUND
from rankwh.selection.users import Users
from rankwh.statistics.estimator import Difference
from rankwh.statistics.user_sums import UserSums

log = logging.getLogger(__name__)

# How many days before a test tell what each user is like.
DAYS_BEFORE = 14
_READ = ("recommendation_metrics", "request_items", "all_purchases")
# Differences by segment and metric. The whole is the segment "".
Measured = dict[tuple[str, str], Difference]
Measurer = Callable[[Sequence[date]], Measured]


def sound_days_before(selection: Selection, day: date, most: int | None = None) -> list[date]:
    """Nobody asked for these days, so one whose files are damaged is passed over."""
    warehouse = selection.warehouse
    earlier = [each for each in warehouse.days if each < day and (not most or day - each <= timedelta(most))]
    sound = selection.during(Span(earlier[0], earlier[-1]), SOUND).days if earlier else []
    return [each for each in sound if all(warehouse.is_whole(table, each) for table in _READ)]


class Arms(NamedTuple):
    """Two values of a column of the requests."""

    column: str
    a: str
    b: str


@dataclass(frozen=True)
class Assignment:
    """How people came to their arms, as far as it decides where their requests count."""

    changes: Sequence[date] = ()  # the first day of each stage after the first
    # If some users met both arms: whether all their requests count for the "first", or each for the one that "served".
    shared_users: Literal["first", "served"] | None = None
    has_users: bool = True  # in both arms
    counts_lone_requests: bool = True


@dataclass(frozen=True)
class Cohort:
    """Whose requests are summed. Without `arms`, each figure is `b`."""

    selection: Selection
    days: Sequence[date]
    before: Sequence[date] = ()  # days before the test, which narrow its intervals
    history: Sequence[date] = ()  # the days of the test that came before `days`
    veteran_days: Sequence[date] = ()  # whoever was seen on these is left out
    arms: Arms | None = None
    assignment: Assignment = Assignment()

    @property
    def users(self) -> Users:
        return self.selection.users

    @property
    def all_days(self) -> list[date]:
        """Those on which a user may have entered the test."""
        return [*self.history, *self.days]

    def measure(self, metrics: Sequence[Metric], by: str | None = None, days: Sequence[date] = ()) -> Measured:
        with self.measuring(metrics, by) as measure:
            return measure(days or self.days)

    @contextmanager
    def measuring(self, metrics: Sequence[Metric], by: str | None = None) -> Iterator[Measurer]:
        """For several choices of the first days. The days before the test are summed only once."""
        log.info("Summing by user")
        with self.connect(also=self.before) as engine:
            for table in {each.table for each in metrics if each.table}:
                built = [day for day in (*self.before, *self.days) if self.selection.warehouse.has(table, day)]
                engine.view(table, self.selection.rows_of(table, built))
            if self.before:
                engine.table("earlier", self.sql("earlier", metrics=metrics))
            yield partial(self._measure, engine, metrics, by)

    def _measure(self, engine: DuckDB, metrics: Sequence[Metric], by: str | None, days: Sequence[date]) -> Measured:
        sums = UserSums(engine, self.sql("cells", metrics=metrics, by=by, days=list(days)), self.users.repeats)
        found = dict(_differences(sums, metrics, with_before=bool(self.before), with_cap=by is None))
        judged = {each.name: each for each in metrics if each.is_judged}
        if judged and self.arms:
            sql = self.sql("query_errors", metrics=judged.values(), query=self.selection.query_column, by=by, days=days)
            for segment, name, score, variance, freedom in engine.execute(sql):
                if own := found.get((segment, name)):
                    # A figure per user is the mean score times the requests that a user makes.
                    scale = 1 if judged[name].denominator or not score else ((own.a or 0) + (own.b or 0)) / 2 / score
                    found[segment, name] = own.widened(variance * scale**2, freedom)
        return found

    def retention(self, name: str, window: Window, by: str | None = None) -> Measured:
        if not window.first_days:
            return {}
        log.info("Following users")
        sql = self.sql("retained", by=by, window=window)
        with self.connect(window.days, with_visits=True) as engine:
            return dict(_differences(UserSums(engine, sql, self.users.repeats), [Metric(name, "is_retained")]))

    def sql(self, query: str, /, **values: Any) -> str:
        return self.selection.package.query(f"decisions/{query}", cohort=self, **values)

    def connect(self, also: Iterable[date] = (), *, with_visits: bool = False) -> AbstractContextManager[DuckDB]:
        """An engine with the requests of the cohort's days, and `also` of these."""
        days = [*self.selection.days, *self.history, *self.veteran_days, *also]
        visits = [VISITS] if with_visits or self.veteran_days else []
        return self.selection.connect("recommendation_metrics", *visits, days=days)


def _differences(
    sums: UserSums, metrics: Sequence[Metric], *, with_before: bool = False, with_cap: bool = False
) -> Iterator[tuple[tuple[str, str], Difference]]:
    if not sums.segments:
        return
    # A request without a user is no person. It stands in for one only where nobody has an id.
    is_lone = sums.person < 0
    is_person = ~is_lone | is_lone.all()
    for nth, metric in enumerate(metrics, 1):
        numerator, denominator = f"numerator_{nth}", f"denominator_{nth}"
        amounts = sums.amounts(numerator)
        earlier = sums.amounts(f"earlier_{numerator}") if with_before else None
        if metric.denominator:
            before = None if earlier is None else (earlier, sums.amounts(f"earlier_{denominator}"))
            found = sums.cells.ratio(amounts, sums.amounts(denominator), before)
        else:
            amounts = np.where(is_person, amounts, np.nan)
            found = sums.cells.per_user(amounts, earlier)
        yield from (((segment, metric.name), each) for segment, each in zip(sums.segments, found, strict=True))
        if with_cap and metric.name in CAPPED and (capped := sums.cells.capped(amounts)):
            yield ("", CAPPED[metric.name]), capped
