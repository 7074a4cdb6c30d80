"""How often rankwh is wrong on simulated data: `python -m benchmarks.error_rates` rewrites docs/error-rates.md.

Each module is a section of that page. It has the number of `TRIALS` of a world, and `rows(trials)` to run them.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Rate:
    hits: int
    trials: int

    @classmethod
    def of(cls, outcomes: ArrayLike) -> Self:
        """From a truth value for each of some independent trials."""
        return cls(int(np.count_nonzero(outcomes)), int(np.size(outcomes)))

    @property
    def share(self) -> float:
        return self.hits / self.trials

    @property
    def error(self) -> float:
        """How far the exact 95% interval reaches on its longer side. Unlike the usual formula, it is never 0."""
        from scipy.stats import binomtest

        low, high = binomtest(self.hits, self.trials).proportion_ci()
        return float(max(self.share - low, high - self.share))

    def __str__(self) -> str:
        places = 2 if self.error < 0.002 else 1 if self.error < 0.02 else 0
        return f"{100 * self.share:.{places}f}±{100 * self.error:.{places}f}%"


@dataclass(frozen=True)
class Row:
    """What one world gave. All its rates rest on the same number of trials."""

    world: str
    rates: dict[str, Rate]
    facts: dict[str, str] = field(default_factory=dict)

    @property
    def cells(self) -> dict[str, str]:
        [trials] = {rate.trials for rate in self.rates.values()}
        rates = {name: str(rate) for name, rate in self.rates.items()}
        return {"World": self.world, "Trials": f"{trials:,}"} | self.facts | rates
