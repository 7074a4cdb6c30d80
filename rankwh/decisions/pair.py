"""Two arms on the days when both ran: whether their users were split as planned, and which arm each counts for."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from rankwh.decisions.calendar import ArmDays, Calendar
from rankwh.decisions.cohort import Arms, Assignment
from rankwh.decisions.split import FEW_MOVERS, Split, examine, is_off
from rankwh.engines.duck import DuckDB, identifier
from rankwh.package.days import Span, spans_of
from rankwh.results.errors import count_of, listed
from rankwh.selection.selection import Selection
from rankwh.statistics.significance import FEWEST_EVENTS

log = logging.getLogger(__name__)

# Requests under a third name spoil a test if they are over this share of one arm's, and so many times the other's.
_STRAY_SHARE, _STRAY_FACTOR = 0.01, 10
# Arms have hardly a value in common if they mix under this share of what chance gives. So many people can tell.
_HARDLY, _ENOUGH_PEOPLE = 0.1, 100_000


class Pair:
    """`planned` is the share of users meant for b. The split is read from the test's first day."""

    def __init__(self, selection: Selection, arms: Arms, days_of: ArmDays, planned: float) -> None:
        self.selection, self.planned, (self.column, self.a, self.b) = selection, planned, arms
        self.calendar = Calendar(selection, arms, days_of)
        cohort = self.cohort = self.calendar.cohort
        log.info("Checking the split")
        with cohort.connect() as engine:
            engine.table("users", cohort.sql("users"))
            counts = self.counts = engine.rows(cohort.sql("user_counts"))[0]
            large = f"select user_id, revenue from users where revenue > {counts['most_revenue'] or 'null'}"
            self.spenders = dict(engine.execute(f"{large} order by revenue desc, user_id"))
            self._has_users = bool(counts["a_users"] and counts["b_users"])
            few = FEW_MOVERS * counts["users"]
            daily = engine.rows(cohort.sql("daily_split", with_active=counts["moving_users"] > few))
            self._dates = [day["dt"] for day in daily]
            self._daily = {
                count: np.array([[day[f"a_{count}"], day[f"b_{count}"]] for day in daily]).reshape(-1, 2)
                for count in ("requests", "new", "lone", "active")
            }
            self.split = self._examine()
            # Where an arm is not drawn anew, only a user's first is left to chance.
            keeps_first = counts["shared_users"] > 0 and (counts["shared_users"] <= few or self._drifts(engine))
            unlike = self._unlike(engine)
        if keeps_first:
            self._daily["active"] *= 0
            self.split = self._examine()
        is_in_range = np.array([day >= cohort.days[0] for day in self._dates], bool)
        self.requests, self.lone = (self._daily[count][is_in_range].sum(axis=0) for count in ("requests", "lone"))
        is_uneven = not self.split.ramp and is_off(self.lone / cohort.users.repeats, planned)
        assignment = Assignment(
            self.split.changes,
            "first" if keeps_first else "served" if counts["shared_users"] else None,
            self._has_users,
            counts_lone_requests=not (self._is_mostly_known and is_uneven),
        )
        self.cohort = replace(cohort, assignment=assignment)
        self.is_random = bool(self.calendar.shared_days) and not unlike
        self.fault = self._never_together() or self._strays() or unlike or self._uneven()

    @property
    def _is_mostly_known(self) -> bool:
        return bool(self._has_users and 2 * self._daily["lone"].sum() < self._daily["requests"].sum())

    def _examine(self) -> Split:
        """An arm may change how many requests people make, so those without a user count only if they are most."""
        new, lone, active = (self._daily[count] for count in ("new", "lone", "active"))
        if not self._has_users:
            new, lone, active = 0 * new, self._daily["requests"], 0 * active
        elif self._is_mostly_known:
            lone = 0 * lone

        def since(nth: int) -> Split:
            counts = new[nth:], lone[nth:], active[nth:]
            return examine(self.b, self.planned, self._dates[nth:], *counts, self.cohort.users.repeats)

        split = since(0) if self._dates else Split([], None, None)
        # A stage that ended before the range says nothing against the range.
        begun = [day for day in split.changes if day <= self.cohort.days[0]]
        return replace(split, fault=since(self._dates.index(begun[-1])).fault) if split.fault and begun else split

    def _drifts(self, engine: DuckDB) -> bool:
        def drift_on(days: list[date]) -> tuple[float, float]:
            changes = self.split.changes if self.split.ramp else []
            return engine.execute(self.cohort.sql("drift", days=days, changes=changes))[0]

        return self.split.is_one_way(self._dates, drift_on)

    def _never_together(self) -> str | None:
        if self.calendar.shared_days:
            return None
        return f"Unequal days: {self.a} and {self.b} never ran on the same day, so the calendar may explain it all."

    def _unlike(self, engine: DuckDB) -> str | None:
        """Arms that serve different pages, or different kinds of people, are no test."""
        selection, plan = self.selection, self.selection.settings.experiment
        if self.a in plan.shares and self.b in plan.shares:
            return None
        arms = (self.column.lower(), (plan.arms or "").lower())
        names = [name for name in (*selection.dimensions, selection.query_column) if name and name.lower() not in arms]
        traits = {"user_id is null": f"one serves known users, and the other people without a {selection.unit}"}
        traits |= {identifier(name): f"they have hardly a value of {name} in common" for name in names}
        every = 1 + (self.counts["users"] + self._daily["lone"].sum()) // _ENOUGH_PEOPLE
        sql = self.cohort.sql("overlaps", traits=list(traits), every=every)
        for nth, mixed, expected in engine.execute(sql):
            if expected >= FEWEST_EVENTS and mixed < _HARDLY * expected:
                return (
                    f"People were not split at random between {self.a} and {self.b}: {list(traits.values())[nth]}. "
                    "If they were, name both arms in shares under [experiment]."
                )
        return None

    def _uneven(self) -> str | None:
        if not (self.split.fault and self.cohort.history):
            return self.split.fault
        return (
            f"{self.split.fault} Users are counted from {self.cohort.history[0]}, since when both arms have run. If "
            "the test began later, set start under [experiment]."
        )

    def _strays(self) -> str | None:
        """Requests under a third name, such as a cache's or a fallback's, are missing from their arm's totals."""
        if self.column != "model" or self.split.ramp:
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

        a, b = map(served, self.requests, (self.counts["a_users"], self.counts["b_users"]))
        return f"{Span(self.cohort.days[0], self.cohort.days[-1])}: {self.a} served {a}; {self.b}, {b}."

    def cautions(self) -> Iterator[str]:
        """What to bear in mind about the traffic. No caution names a user, so a report may show them all."""
        lone_days, left_out = self.calendar.lone_days, self.calendar.left_out
        if self.calendar.shared_days and lone_days:
            which = "them" if left_out == lone_days else listed(spans_of(left_out))
            yield f"Unequal days: only one of the models ran on {listed(spans_of(lone_days))}." + (
                f" The comparison leaves {which} out." if left_out else ""
            )
        if self.is_random:
            yield from self._who_counts()
        yield from self.cohort.users.notes(self.lone.sum() * self.cohort.assignment.counts_lone_requests)

    def _who_counts(self) -> Iterator[str]:
        cohort, first_day = self.cohort, self.cohort.all_days[0]
        if self.split.note:
            yield self.split.note
        if cohort.history and self._has_users:
            yield f"The test has run since {first_day}. Figures per user include those who have not come back."
        if cohort.veteran_days:
            yield f"Users seen before {first_day} are left out, since nearly all of them stayed in one arm."
        if shared := self.counts["shared_users"]:
            yield f"Users in both arms: {shared:,} ({shared / self.counts['users']:.1%}) saw both models. " + (
                "Each counts for the arm that they met first, so a true difference looks smaller than it is."
                if cohort.assignment.shared_users == "first"
                else "The intervals allow for it, but lasting effects such as retention are blurred."
            )
        if not cohort.assignment.counts_lone_requests:
            yield (
                f"Requests without a {cohort.users.unit} are left out: {self.b} has "
                f"{self.lone[1] / self.lone.sum():.1%} of those {self.lone.sum():,}, and not {self.planned * 100:.3g}%."
            )
