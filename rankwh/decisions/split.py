"""How users were divided between two arms: the days on which the shares changed, and whether all is as planned."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from scipy.special import bdtr, chdtrc, ndtri, xlogy

from rankwh.package.days import Span
from rankwh.results.errors import listed
from rankwh.statistics.estimator import Array
from rankwh.statistics.significance import LEVEL

# Every look at every test checks its split, so the bar is high enough for false alarms to stay rare.
SPLIT_LEVEL = 0.001
# By what factor the odds must change, toward an even split or away from it, for the change to be taken as meant.
# A smaller one looks like lost rows. From 5% to 10% is 2.1, and from 50% to 75% is 3.
_TOWARD_EVEN, _AWAY = 1.8, 2.5
# With no more than this share of users seen under several arms, we take it that users keep their arm.
FEW_MOVERS = 0.01
_IF_PLANNED = "If that was the plan, set shares under [experiment]; if not, check the assignment and the logging."


@dataclass(frozen=True)
class Split:
    changes: list[date]  # the first day of each stage after the first
    note: str | None  # how the shares changed
    fault: str | None  # what nothing explains
    ramp: int = 0  # if the changes look meant: 1 if b's share has grown, and -1 if it has fallen

    def is_one_way(self, days: Sequence[date], drift_on: Callable[[list[date]], tuple[float, float]]) -> bool:
        """Whether users cross between the arms more in one direction than chance or a ramp-up explains.

        A user's drift is their requests in b after they began in a, or minus those in a after they began in b. Where
        an arm is drawn anew, its mean is 0 at any shares. `drift_on` gives its sum, and that of its squares.
        """

        def score(chosen: list[date]) -> float:
            drift, squares = drift_on(chosen) if chosen else (0, 0)
            return drift / math.sqrt(squares) if squares else 0

        # The shares may have changed in the course of a stage's first day, or of its last, but only one way.
        edges = {*self.changes, *(day - timedelta(1) for day in self.changes)} if self.ramp else set()
        bar, inner = -ndtri(SPLIT_LEVEL / 2), [day for day in days if day not in edges]
        return bool(abs(score(inner)) > bar or (self.ramp and -self.ramp * score(list(days)) > bar))


def examine(
    b: str, planned: float, days: Sequence[date], new: Array, lone: Array, active: Array, repeats: float = 1
) -> Split:
    """The arrays have a row for each day and a column for each arm. They count users on their first day, requests
    without a user, and active users; the last are 0 unless users move between arms. Of the requests without a user,
    so many `repeats` count as one person.

    A model may well change how often users come, but not which arm they meet first. So the plan is checked on new
    users, and active users only show a ramp-up among those who have been seen before.
    """
    arrivals = _Stages("new users" if new.any() else "requests", new + lone / repeats, days)
    presence = _Stages("active users", active, days)
    steps = presence.steps_among(new)
    changes = [days[start] for start in sorted({*arrivals.starts[1:], *steps})]
    shown = presence if steps and not arrivals.is_ramp else arrivals
    note = f"Changing shares: {b} had {shown}. The arms are compared within each stage." if changes else None
    if arrivals.is_ramp or steps:
        if not arrivals.just_misses(planned):
            return Split(changes, note, None, 1 if shown.log_odds[-1] > shown.log_odds[0] else -1)
        fault = (
            f"Uneven split: {b} had {arrivals}. The ramp-up comes near the {planned * 100:.3g}% expected and misses "
            f"it, as when rows are lost. {_IF_PLANNED}"
        )
        return Split(changes, None, fault)

    # If one arm's users merely come sooner, the total over all days is still as planned. If rows are lost, it is not.
    is_short = is_off(arrivals.totals.sum(axis=0), planned, LEVEL)
    if len(arrivals.starts) > 1 and is_short and any(is_off(stage, planned) for stage in arrivals.totals):
        fault = (
            f"Uneven split: {b} had {arrivals}, where {planned * 100:.3g}% was expected. That looks more like lost "
            "rows than a ramp-up. Check the assignment and the logging; if it was meant, compare a single stage."
        )
        return Split(changes, None, fault)
    unnamed = "requests without a user" if new.any() else "requests"
    for unit, counts, per_person in [("users", new, 1), (unnamed, lone, repeats)]:
        in_a, in_b = totals = counts.sum(axis=0)
        if is_off(totals / per_person, planned):
            fault = (
                f"Uneven split: {b} has {in_b / (in_a + in_b):.1%} of {in_a + in_b:,} {unit}, not the "
                f"{planned * 100:.3g}% expected. {_IF_PLANNED}"
            )
            if unit == "requests":
                fault += " If people keep their arm, map a user_id or a device_id."
            return Split(changes, note, fault)
    return Split(changes, note, None)


def is_off(counts: Array | list[int], planned: float, level: float = SPLIT_LEVEL) -> bool:
    """An exact binomial test of b's planned share."""
    in_a, in_b = map(round, counts)
    total = in_a + in_b
    return bool(total and 2 * min(bdtr(in_b, total, planned), bdtr(in_a, total, 1 - planned)) < level)


class _Stages:
    """Runs of days in which b's share of some count is constant."""

    def __init__(self, unit: str, counts: Array, days: Sequence[date]) -> None:
        self.unit, self.counts, self.days = unit, counts, days
        self.starts = [0, *_changes(counts)]
        self.ends = [*self.starts[1:], len(days)]
        self.totals = np.add.reduceat(counts, self.starts)
        self.log_odds = np.log((self.totals[:, 1] + 0.5) / (self.totals[:, 0] + 0.5))

    @property
    def is_ramp(self) -> bool:
        return any(_looks_meant(*pair) for pair in itertools.combinations(self.log_odds, 2))

    def steps_among(self, new: Array) -> list[int]:
        """Where the share leaps to one that the `new` users have too. Users who drift to one arm do neither."""
        stages = zip(self.starts[1:], self.ends[1:], self.totals[1:], itertools.pairwise(self.log_odds), strict=True)
        return [
            start
            for start, end, (in_a, in_b), odds in stages
            if _looks_meant(*odds) and not is_off(new[start:end].sum(axis=0), in_b / (in_a + in_b))
        ]

    def just_misses(self, planned: float) -> bool:
        """Whether the shares come within a step of the plan, and neither meet it nor go on beyond it."""
        gaps = self.log_odds - math.log(planned / (1 - planned))
        at = int(np.abs(gaps).argmin())
        others = np.delete(gaps, at)
        if ((others < 0).any() and (others > 0).any()) or abs(gaps[at]) >= math.log(_TOWARD_EVEN):
            return False
        # The shares may have changed in the course of a stage's first day, or of its last.
        inner = self.counts[self.starts[at] + 1 : self.ends[at] - 1]
        return is_off(inner.sum(axis=0), planned)

    def __str__(self) -> str:
        stages = [
            f"{in_b / (in_a + in_b):.1%}{'' if start else f' of {self.unit}'} on "
            f"{Span(self.days[start], self.days[end - 1])}"
            for (in_a, in_b), start, end in zip(self.totals, self.starts, self.ends, strict=True)
        ]
        return listed(stages, most=6)


def _looks_meant(earlier: float, later: float) -> bool:
    """Both are the log odds of getting b."""
    return math.exp(abs(later - earlier)) >= (_TOWARD_EVEN if abs(later) < abs(earlier) else _AWAY)


def _changes(counts: Array) -> list[int]:
    """Binary segmentation: cut where a likelihood-ratio test is strongest, if it is clear, and go on in both parts."""
    found, stretches = [], [(0, len(counts))]
    while stretches:
        start, end = stretches.pop()
        if end - start < 2:
            continue
        running = counts[start:end].cumsum(axis=0)
        before, whole = running[:-1], running[-1]
        gains = _log_likelihood(before) + _log_likelihood(whole - before) - _log_likelihood(whole)
        if chdtrc(1, 2 * max(0, gains.max())) * len(gains) < SPLIT_LEVEL:
            cut = start + 1 + int(gains.argmax())
            found.append(cut)
            stretches += [(start, cut), (cut, end)]
    return sorted(found)


def _log_likelihood(counts: Array) -> Array:
    total = counts.sum(axis=-1)
    return np.asarray(xlogy(counts, counts).sum(axis=-1) - xlogy(total, total))
