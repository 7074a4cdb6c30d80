"""The users of some days, and each metric from their sums."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import date, timedelta

import numpy as np

from rankwh.decisions.metrics import CAPPED, Metric
from rankwh.decisions.window import Window
from rankwh.engines import DuckDB
from rankwh.package.days import Span
from rankwh.selection.selection import VISITS, Selection
from rankwh.selection.statuses import SOUND
from rankwh.statistics.estimator import Difference
from rankwh.statistics.user_sums import UserSums

log = logging.getLogger(__name__)

# How many days before a test tell what each user is like.
DAYS_BEFORE = 14
_READ = ("recommendation_metrics", "request_items", "all_purchases")
# Differences by segment and metric. The whole is the segment "".
Measured = dict[tuple[str, str], Difference]


def sound_days_before(selection: Selection, day: date, most: int | None = None) -> list[date]:
    """Nobody asked for these days, so one whose files are damaged is passed over."""
    warehouse = selection.warehouse
    earlier = [each for each in warehouse.days if each < day and (not most or day - each <= timedelta(most))]
    sound = selection.during(Span(earlier[0], earlier[-1]), SOUND).days if earlier else []
    return [each for each in sound if all(warehouse.is_whole(table, each) for table in _READ)]


class Cohort:
    """By itself it has no arms, and each figure is `b`. A subclass names a `column`, and its values `a` and `b`."""

    column: str | None = None

    def __init__(self, selection: Selection, days: list[date], before: Sequence[date] = ()) -> None:
        self.selection, self.users, self.days = selection, selection.users, days
        self.before = list(before)  # days before the test, which narrow its intervals
        self.history: list[date] = []  # the days of the test that came before `days`
        self.veteran_days: list[date] = []  # whoever was seen on these is left out
        self.changes: list[date] = []  # the first day of each stage after the first
        self.has_users = True  # in both arms
        self.shares_users = False  # some count in both arms
        self.keeps_first_arm = False  # all of a user's requests count for the arm that they met first
        self.counts_lone_requests = True

    def measure(self, metrics: Sequence[Metric], by: str | None = None, days: Sequence[date] = ()) -> Measured:
        log.info("Summing by user")
        query, choices = self.selection.package.query, {"cohort": self, "by": by, "days": list(days or self.days)}
        with self._connect(also=self.before) as engine:
            for table in {each.table for each in metrics if each.table}:
                built = [day for day in (*self.before, *self.days) if self.selection.warehouse.has(table, day)]
                engine.view(table, self.selection.rows_of(table, built))
            sums = UserSums(engine, query("decisions/cells", metrics=metrics, **choices), self.users.repeats)
            found = dict(_differences(sums, metrics, with_before=bool(self.before), with_cap=by is None))
            judged = {each.name: each for each in metrics if each.is_judged}
            if judged and self.column:
                column = self.selection.query_column
                errors = engine.execute(
                    query("decisions/query_errors", metrics=judged.values(), query=column, **choices)
                )
                for segment, name, score, variance, freedom in errors:
                    if own := found.get((segment, name)):
                        # A figure per user is the mean score times the requests that a user makes.
                        scale = (
                            1 if judged[name].denominator or not score else ((own.a or 0) + (own.b or 0)) / 2 / score
                        )
                        found[segment, name] = own.widened(variance * scale**2, freedom)
        return found

    def retention(self, name: str, window: Window, by: str | None = None) -> Measured:
        if not window.first_days:
            return {}
        log.info("Following users")
        sql = self.selection.package.query("decisions/retained", cohort=self, by=by, window=window)
        with self._connect(also=window.days) as engine:
            return dict(_differences(UserSums(engine, sql, self.users.repeats), [Metric(name, "is_retained")]))

    def _connect(self, also: Iterable[date] = ()) -> AbstractContextManager[DuckDB]:
        days = [*self.selection.days, *self.history, *self.veteran_days, *also]
        return self.selection.connect("recommendation_metrics", VISITS, days=days)


def _differences(
    sums: UserSums, metrics: Sequence[Metric], *, with_before: bool = False, with_cap: bool = False
) -> Iterator[tuple[tuple[str, str], Difference]]:
    if not sums.segments:
        return
    # A request without a user is no person. It stands in for one only where nobody has an id.
    is_lone = sums.column("person < 0")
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
