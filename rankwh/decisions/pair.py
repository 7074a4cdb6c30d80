"""Two arms on the days when both ran. SQL sums their requests by user, and the sums are read a column at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import date

import numpy as np

from rankwh.decisions.calendar import ArmDays, Calendar
from rankwh.decisions.estimates import Array, Cells, Difference
from rankwh.decisions.metrics import CAPPED_REVENUE, REVENUE, Metric
from rankwh.decisions.period import Period, Window
from rankwh.decisions.split import FEW_MOVERS, examine, is_off
from rankwh.engines import DuckDB
from rankwh.package.days import spans_of
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row
from rankwh.statistics.significance import FEWEST_USERS

log = logging.getLogger(__name__)

# Requests under a third name spoil a test if they are over this share of one arm's, and so many times the other's.
_STRAY_SHARE, _STRAY_FACTOR = 0.01, 10

# A segment, a metric's name, and its difference there.
Measured = tuple[str, str, Difference]


class Pair(Calendar):
    """`planned` is the share of users meant for b."""

    def __init__(self, period: Period, column: str, a: str, b: str, days_of: ArmDays, planned: float) -> None:
        super().__init__(period, column, a, b, days_of)
        log.info("Checking the split")
        query = period.package.query
        with self._connect() as engine:
            engine.spool("users", query("decisions/users", pair=self))
            self.counts = engine.rows(query("decisions/user_counts"))[0]
            self.busiest, self.spenders = (
                engine.rows(query("decisions/outliers", amount=amount, fence=self.counts[f"most_{amount}"] or "null"))
                for amount in ("requests", "revenue")
            )
            with_active = self.counts["moving_users"] > FEW_MOVERS * self.counts["users"]
            daily = engine.rows(query("decisions/daily_split", pair=self, with_active=with_active))
        self.requests, new, self.lone, active = (
            np.array([[day[f"a_{count}"], day[f"b_{count}"]] for day in daily])
            for count in ("requests", "new", "lone", "active")
        )
        # People without an id are taken to come as often as the others.
        self.repeats = self.counts["repeats"] if self.counts["users"] >= FEWEST_USERS else 1
        self.split = examine(b, planned, self.days, new, self.lone, active, self.repeats)

    def measure(self, metrics: Sequence[Metric], by: str | None = None, days: Sequence[date] = ()) -> list[Measured]:
        log.info("Summing by user")
        sql = self.period.package.query("decisions/cells", pair=self, metrics=metrics, by=by, days=days or self.days)
        items = ["request_items"] if any(each.reads_items for each in metrics) else []
        with self._connect(*items) as engine:
            return list(_differences(engine, sql, metrics, self.repeats, with_cap=by is None))

    def retention(self, name: str, window: Window, by: str | None = None) -> list[Measured]:
        if not window.first_days:
            return []
        log.info("Following users")
        sql = self.period.package.query("decisions/retained", pair=self, by=by, window=window)
        with self._connect(also=window.days) as engine:
            return list(_differences(engine, sql, [Metric(name, "is_retained")]))

    def _connect(self, *tables: str, also: Iterable[date] = ()) -> AbstractContextManager[DuckDB]:
        return self.period.connect("recommendation_metrics", *tables, also=[*also, *self.veteran_days])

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
        if self.busiest:
            yield busiest_caution(self.busiest)
        if shared := self.counts["shared_users"]:
            yield (
                f"Users in both arms: {shared:,} ({shared / self.counts['users']:.1%}) saw both models. The intervals "
                "allow for it, but lasting effects such as retention are blurred."
            )
        if lone := self.lone.sum():
            yield lone_caution(lone, self.repeats)


def busiest_caution(users: list[Row]) -> str:
    requests = sum(user["amount"] for user in users)
    return (
        f"Far beyond the rest: {count_of(len(users), 'user')} with {requests:,} requests, which the comparison "
        "leaves out. Such traffic is mostly from scrapers, monitors or a shared id."
    )


def lone_caution(requests: int, repeats: float = 1) -> str:
    return f"No user_id on {count_of(requests, 'request')}: each counts as a user of its own, " + (
        "and the intervals assume that those people came as often as the known users."
        if repeats > 1
        else "so the intervals are too narrow if the same people made many."
    )


def name_users(what: str, users: list[Row]) -> list[str]:
    amounts = [f"'{user['user_id']}' ({user['amount']:,.0f})" for user in users]
    return [f"{what}: {listed(amounts)}."] if users else []


def column_of(engine: DuckDB, sql: str) -> Array:
    [values] = engine.connection.execute(sql).fetchnumpy().values()
    return np.asarray(values)


def _differences(
    engine: DuckDB, sql: str, metrics: Sequence[Metric], repeats: float = 1, with_cap: bool = False
) -> Iterator[Measured]:
    engine.spool("sums", sql)
    engine.execute("create type segments as enum (select distinct segment from sums)")
    if not (names := engine.value("select enum_range(null::segments)")):
        return
    # Each column is read on its own, so all must come in the file's order.
    engine.execute("set preserve_insertion_order = true")

    def read(expression: str) -> Array:
        return column_of(engine, f"select {expression} from sums")

    def amounts(column: str) -> Array:
        return read(f"coalesce({column}, 'nan')")

    user, is_b, share, stratum = map(read, ["user_number", "is_b", "share", "entry * 65536 + stage"])
    # Each row with the number 0 is a user of its own.
    user = np.where(user == 0, -np.arange(len(user)), user)
    widening = np.where(read("is_lone"), repeats, 1)
    codes = read("enum_code(segment::segments)")
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    segments = [
        (name, at, Cells(user[at], stratum[at], is_b[at], share[at], widening[at]))
        for name, at in zip(names, parts, strict=True)
    ]

    for nth, metric in enumerate(metrics, 1):
        numerators = amounts(f"numerator_{nth}")
        denominators = amounts(f"denominator_{nth}") if metric.denominator else None
        for segment, at, cells in segments:
            if denominators is not None:
                yield segment, metric.name, cells.ratio(numerators[at], denominators[at])
                continue
            yield segment, metric.name, cells.per_user(numerators[at])
            if with_cap and metric.name == REVENUE and (capped := cells.capped(numerators[at])):
                yield segment, CAPPED_REVENUE, capped
