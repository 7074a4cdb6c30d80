"""From an estimate and its variance to an interval and a p-value."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from scipy.special import stdtr, stdtrit

from rankwh.results import Row
from rankwh.significance import holm

LEVEL = 0.05
# Under these, sums are too far from normal for an interval to be trusted.
FEWEST_USERS, FEWEST_EVENTS = 30, 10


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float
    freedom: float

    @property
    def interval(self) -> tuple[float, float]:
        margin = float(stdtrit(self.freedom, 1 - LEVEL / 2)) * math.sqrt(self.variance)
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        """Two-sided, against 0."""
        if self.variance <= 0:
            return float(self.value == 0)
        return 2 * float(stdtr(self.freedom, -abs(self.value) / math.sqrt(self.variance)))


def adjust(family: Iterable[Row]) -> None:
    """Fill in `p_adjusted` for the rows that have a `p_value`."""
    tested = [row for row in family if row["p_value"] is not None]
    for row, adjusted in zip(tested, holm(row["p_value"] for row in tested), strict=True):
        row["p_adjusted"] = adjusted
