"""Two arms on the days when both ran. Their split is checked, and their requests are summed by user."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import date

import numpy as np

from rankwh.decisions.calendar import ArmDays, Calendar
from rankwh.decisions.metrics import CAPPED_REVENUE, REVENUE, Metric
from rankwh.decisions.split import FEW_MOVERS, examine, is_off
from rankwh.decisions.window import Window
from rankwh.engines import DuckDB
from rankwh.package.days import spans_of
from rankwh.results.errors import count_of, listed
from rankwh.selection.selection import VISITS, Selection
from rankwh.statistics.estimator import Difference
from rankwh.statistics.user_sums import UserSums

log = logging.getLogger(__name__)

# Requests under a third name spoil a test if they are over this share of one arm's, and so many times the other's.
_STRAY_SHARE, _STRAY_FACTOR = 0.01, 10

# A segment, a metric's name, and its difference there.
Measured = tuple[str, str, Difference]


class Pair(Calendar):
    """`planned` is the share of users meant for b."""

    def __init__(self, selection: Selection, column: str, a: str, b: str, days_of: ArmDays, planned: float) -> None:
        super().__init__(selection, column, a, b, days_of)
        log.info("Checking the split")
        query = selection.package.query
        with self._connect() as engine:
            engine.spool("users", query("decisions/users", pair=self))
            self.counts = engine.rows(query("decisions/user_counts"))[0]
            large = f"select user_id, revenue from users where revenue > {self.counts['most_revenue'] or 'null'}"
            self.spenders = dict(engine.execute(f"{large} order by revenue desc, user_id"))
            with_active = self.counts["moving_users"] > FEW_MOVERS * self.counts["users"]
            daily = engine.rows(query("decisions/daily_split", pair=self, with_active=with_active))
        self.requests, new, self.lone, active = (
            np.array([[day[f"a_{count}"], day[f"b_{count}"]] for day in daily])
            for count in ("requests", "new", "lone", "active")
        )
        self.users = selection.users
        self.split = examine(b, planned, self.days, new, self.lone, active, self.users.repeats)

    def measure(self, metrics: Sequence[Metric], by: str | None = None, days: Sequence[date] = ()) -> list[Measured]:
        log.info("Summing by user")
        sql = self.selection.package.query("decisions/cells", pair=self, metrics=metrics, by=by, days=days or self.days)
        with self._connect() as engine:
            if any(each.reads_items for each in metrics):
                engine.view("request_items", self.selection.warehouse.select("request_items", self.days))
            return list(_differences(UserSums(engine, sql, self.users.repeats), metrics, with_cap=by is None))

    def retention(self, name: str, window: Window, by: str | None = None) -> list[Measured]:
        if not window.first_days:
            return []
        log.info("Following users")
        sql = self.selection.package.query("decisions/retained", pair=self, by=by, window=window)
        with self._connect(also=window.days) as engine:
            return list(_differences(UserSums(engine, sql, self.users.repeats), [Metric(name, "is_retained")]))

    def _connect(self, also: Iterable[date] = ()) -> AbstractContextManager[DuckDB]:
        days = [*self.selection.days, *also, *self.veteran_days]
        return self.selection.connect("recommendation_metrics", VISITS, days=days)

    @property
    def fault(self) -> str | None:
        """Why the arms cannot be compared."""
        if not self.shared_days:
            return f"Unequal days: {self.a} and {self.b} never ran on the same day, so the calendar may explain it all."
        if self.split.fault and self.ran_before:
            return (
                f"{self.split.fault} Both arms ran before {self.days[0]} too, and one may have lost users by then, "
                "so first try starting the range on the test's first day."
            )
        return self.split.fault or self._strays()

    def _strays(self) -> str | None:
        """Requests under a third name, such as a cache's or a fallback's, are missing from their arm's totals."""
        if self.column != "model" or self.split.is_ramp:
            return None
        counts = self.counts
        (less, _), (more, arm) = sorted([(counts["a_elsewhere"] or 0, self.a), (counts["b_elsewhere"] or 0, self.b)])
        is_uneven = more > max(_STRAY_SHARE, _STRAY_FACTOR * less)
        if not (is_uneven and is_off([counts["a_strays"], counts["b_strays"]], counts["b_share"])):
            return None
        return (
            f"The users of {arm} made {more:.1%} of their requests under neither arm's name, and the other's made "
            f"{less:.1%}. If those belong to {arm}, log the assigned arm as a dimension, and name it with --arms."
        )

    @property
    def traffic(self) -> str:
        def served(requests: int, users: int) -> str:
            return count_of(requests, "request") + (f" from {count_of(users, 'user')}" if users else "")

        a, b = map(served, self.requests.sum(axis=0), (self.counts["a_users"], self.counts["b_users"]))
        span = str(self.days[0]) + (f" to {self.days[-1]}" if len(self.days) > 1 else "")
        return f"{span}: {self.a} served {a}; {self.b}, {b}."

    def cautions(self) -> Iterator[str]:
        """What to bear in mind about the traffic. No caution names a user, so a report may show them all."""
        if self.shared_days and self.split.note:
            yield self.split.note
        if self.shared_days and self.lone_days:
            days = listed(spans_of(self.lone_days))
            left_out = "them" if self.left_out == self.lone_days else listed(spans_of(self.left_out))
            yield f"Unequal days: only one of the models ran on {days}." + (
                f" The comparison leaves {left_out} out." if self.left_out else ""
            )
        if self.veteran_days:
            yield f"Users seen before {self.days[0]} are left out, since nearly all of them stayed in one arm."
        if shared := self.counts["shared_users"]:
            yield (
                f"Users in both arms: {shared:,} ({shared / self.counts['users']:.1%}) saw both models. The intervals "
                "allow for it, but lasting effects such as retention are blurred."
            )
        yield from self.users.notes(self.lone.sum())


def _differences(sums: UserSums, metrics: Sequence[Metric], with_cap: bool = False) -> Iterator[Measured]:
    for nth, metric in enumerate(metrics if sums.segments else [], 1):
        numerators = sums.amounts(f"numerator_{nth}")
        if metric.denominator:
            found = sums.cells.ratio(numerators, sums.amounts(f"denominator_{nth}"))
        else:
            found = sums.cells.per_user(numerators)
        yield from ((segment, metric.name, each) for segment, each in zip(sums.segments, found, strict=True))
        if with_cap and metric.name == REVENUE and (capped := sums.cells.capped(numerators)):
            yield "", CAPPED_REVENUE, capped
