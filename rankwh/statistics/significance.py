"""Intervals and p-values, for one look or for any number, and the correction for testing several things at once.

SciPy is slow to load, so it waits until it is needed.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from rankwh.results.rows import Row

LEVEL = 0.05
# Under these, sums are too far from normal for an interval to be trusted.
FEWEST_USERS, FEWEST_EVENTS = 30, 10
# With this constant, an always-valid 95% interval is at its narrowest when the test has run as long as planned.
TUNING = 8.2


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float
    freedom: float

    @property
    def interval(self) -> tuple[float, float]:
        from scipy.special import stdtrit

        margin = float(stdtrit(self.freedom, 1 - LEVEL / 2)) * math.sqrt(self.variance)
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        """Two-sided, against 0."""
        from scipy.special import stdtr

        if self.variance <= 0:
            return float(self.value == 0)
        return 2 * float(stdtr(self.freedom, -abs(self.value) / math.sqrt(self.variance)))


@dataclass(frozen=True)
class AlwaysValid(Estimate):
    """An estimate whose interval and p-value hold however often one looks: Robbins's normal mixture.

    `progress` is how long the test has run, as a share of its planned length. The mixture assumes a known
    variance, so we pass between the normal and Student's distribution at equal tail probabilities.
    """

    progress: float

    @property
    def interval(self) -> tuple[float, float]:
        from scipy.special import ndtr, stdtrit

        margin = -float(stdtrit(self.freedom, ndtr(-boundary(self.progress)))) * math.sqrt(self.variance)
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        from scipy.special import ndtri

        z, r = float(ndtri(super().p_value / 2)), TUNING * self.progress
        return min(1.0, math.sqrt(1 + r) * math.exp(-z * z * r / (2 * (1 + r))))


def boundary(progress: float | None, level: float = LEVEL) -> float:
    """How many standard errors an always-valid interval reaches to either side. None is a single look, with 1.96."""
    if progress is None:
        from scipy.special import ndtri

        return -float(ndtri(level / 2))
    r = TUNING * progress
    return math.sqrt((1 + 1 / r) * math.log((1 + r) / level**2))


def adjust(family: Iterable[Row]) -> None:
    """Fill in `p_adjusted` for the rows that have a `p_value`."""
    tested = [row for row in family if row["p_value"] is not None]
    for row, adjusted in zip(tested, holm(row["p_value"] for row in tested), strict=True):
        row["p_adjusted"] = adjusted


def holm(p_values: Iterable[float]) -> list[float]:
    """Holm's (1979) step-down adjustment, in the order given.

    Of m p-values, the nth smallest is multiplied by m - n + 1, and none ends below a smaller one.
    """
    values = list(p_values)
    adjusted = [1.0] * len(values)
    highest = 0.0
    for smaller, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        highest = max(highest, (len(values) - smaller) * values[index])
        adjusted[index] = min(highest, 1.0)
    return adjusted
