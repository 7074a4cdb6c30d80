"""How long a test must run to show a difference of a given size."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rankwh.decisions.findings import Finding
from rankwh.results.errors import count_of
from rankwh.results.wording import joined
from rankwh.statistics.estimator import Difference
from rankwh.statistics.significance import LEVEL, boundary

_FARTHEST = 365
# A true difference that lies this many standard errors past the boundary is found four times in five.
_POWER = 0.84
# The variance of skewed amounts is itself noisy, and must not make a forecast run away.
_MOST_LASTING = 2


def bearable_variance(change: float, progress: float | None, level: float) -> float:
    """The largest relative variance at which a true change of this size shows four times in five."""
    return (change / (boundary(progress, level) + _POWER)) ** 2


def scale_of(split: float, change: float) -> float:
    """The variance of a difference, over that of all users' figure. An arm that gains also varies that much more."""
    return 1 / (1 - split) + (1 + change) ** 2 / split


@dataclass(frozen=True)
class Forecast:
    """How the relative variance of a difference falls as a test goes on, from what it is after so many `days`.

    The part that comes from lasting differences between users falls only as more users enter, and the rest falls in
    step with the days. Those who enter later have no history, so what history saves fades as they come.
    """

    days: int
    variance: float
    growth: float = 1  # the users grow as this power of the days
    lasting: float = 1  # the share of the variance; over 1 where users grow more unlike, as some leave and others stay
    saved: float = 0  # the share of the variance that history has taken away

    @classmethod
    def of(cls, now: Difference, half: Difference, days: int, scale: float = 1) -> "Forecast | None":
        """`half` is the same difference on the first `days // 2` days. Without it, nobody is taken to return."""
        if not (variance := _relative_variance(now)):
            return None
        if not (earlier := _relative_variance(half)):
            return cls(days, variance * scale)
        longer = days / (days // 2)
        more = min(max(now.users / half.users, 1), longer)
        lasting = min(max((longer - earlier / variance) / (longer - more), 0), _MOST_LASTING) if more < longer else 1
        return cls(days, variance * scale, math.log(more, longer), lasting, 1 - (1 - now.narrowed) ** 2)

    def more_users(self, days: int) -> float:
        """As a multiple of those so far."""
        return float((days / self.days) ** self.growth)

    def variance_after(self, days: int) -> float:
        more = self.more_users(days)
        lasting, faded = min(self.lasting, 1), 1.0
        if days > self.days:
            lasting, faded = self.lasting, (1 - self.saved / more) / (1 - self.saved)
        return self.variance * faded * (lasting / more + (1 - lasting) * self.days / days)

    def days_to_show(self, change: float, planned: int | None, level: float, since: int = 1) -> int | None:
        """None if that is over a year away. With no `planned` length, there is one look."""
        for days in range(since, since + _FARTHEST):
            if self.variance_after(days) <= bearable_variance(change, planned and days / planned, level):
                return days
        return None


def nearest_forecast(
    after: Callable[[int], Difference], days: int, scale: float, days_needed: Callable[[Forecast], int | None]
) -> Forecast | None:
    """A short test is best foreseen from a few of the `days`. `after` gives the difference after so many."""
    found = Forecast.of(after(days), after(days // 2), days, scale)
    if found and days > 3 and 2 * (days_needed(found) or days) <= days:
        return nearest_forecast(after, days // 2, scale, days_needed) or found
    return found


def _relative_variance(difference: Difference) -> float | None:
    """A change is a share of a's figure or, without arms, of b's."""
    level = difference.a or difference.b
    return difference.estimate.variance / level**2 if difference.estimate and level and not difference.is_thin else None


def outlook(
    deciding: Sequence[Finding],
    halves: Mapping[str, Difference],
    days: int,
    planned: int,
    detect: float,
    margin: float | None,
    tests: int,
) -> list[str]:
    """Sentences on the deciding metrics of an unclear test, the soonest first. `tests` are corrected together."""
    forecasts = {
        each.metric: found
        for each in deciding
        if (found := Forecast.of(each.difference, halves.get(each.metric, Difference()), days))
    }

    def wait_for(size: float, name: str, level: float = LEVEL / tests) -> int | None:
        total = forecasts[name].days_to_show(size, planned, level, since=days)
        return total and total - days

    if margin:
        still_open = [each.metric for each in deciding if each.metric in forecasts and not each.rules_out(margin)]
        waits = {name: wait_for(margin, name, LEVEL) for name in still_open}
        text = _in_words(waits)
        return [f"If the two are equal, to rule out that loss would take {text}."] if text else []
    waits, change = {name: wait_for(detect, name) for name in forecasts}, f"{detect * 100:.3g}%"
    sentences = []
    if seen := [name for name, wait in waits.items() if wait == 0]:
        sentences.append(f"A change of {change} in {joined(seen, 'or')} would probably have shown by now.")
    if text := _in_words(waits):
        sentences.append(f"To show a change of {change} would take {text}.")
    # A change that is far larger than the one planned for shows far sooner.
    larger = [
        (wait, each.metric, size)
        for each in deciding
        if each.metric in forecasts and abs(size := each.row["relative"] or 0) > detect
        if (wait := wait_for(abs(size), each.metric))
    ]
    if larger:
        wait, name, size = min(larger)
        sentences.append(
            f"If the {size:+.1%} seen so far in {name} is real, it would show in about {count_of(wait, 'more day')}."
        )
    return sentences


def _in_words(waits: Mapping[str, int | None]) -> str:
    soonest_first = sorted((wait, name) for name, wait in waits.items() if wait)
    parts = [f"about {count_of(wait, 'more day')} in {name}" for wait, name in soonest_first]
    if never := [name for name, wait in waits.items() if wait is None]:
        parts.append(f"over a year in {joined(never, 'or')}")
    return "; ".join(parts)
