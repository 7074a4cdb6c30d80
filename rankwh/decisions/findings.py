"""One metric's difference between two arms, as a test and as a row."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from rankwh.results.rows import Row
from rankwh.statistics.estimator import Difference
from rankwh.statistics.significance import LEVEL, AlwaysValid, Estimate, holm

BETTER, WORSE, UNCLEAR, THIN, INVALID = "better", "worse", "unclear", "too little data", "invalid"


@dataclass
class Finding:
    metric: str
    difference: Difference
    progress: float | None  # the days so far over those planned; None if this is the only look
    lower_is_better: bool = False
    segment: str = ""
    is_valid: bool = True  # the arms had comparable traffic
    decides: bool = False
    p_adjusted: float | None = None

    @cached_property
    def estimate(self) -> Estimate | None:
        once = self.difference.estimate
        if once is None or self.progress is None:
            return once
        return AlwaysValid(once.value, once.variance, once.freedom, self.progress)

    @property
    def has_data(self) -> bool:
        """False if the logs give nothing for it, as for revenue without purchases."""
        return bool(self.difference.a or self.difference.b)

    @property
    def change(self) -> float:
        return self.estimate.value if self.estimate else 0.0

    @property
    def seems_to_differ(self) -> bool:
        """By a single, uncorrected test: enough for doubt, though not for a verdict."""
        once = self.difference.estimate
        return once is not None and once.p_value < LEVEL

    @property
    def result(self) -> str:
        if self.difference.is_thin:
            return THIN
        if not self.is_valid:
            return INVALID
        if self.p_adjusted is None or self.p_adjusted >= LEVEL:
            return UNCLEAR
        return BETTER if (self.change < 0) == self.lower_is_better else WORSE

    @property
    def is_clear(self) -> bool:
        return self.result in (BETTER, WORSE)

    def rules_out(self, margin: float) -> bool:
        """Whether the whole interval lies short of a loss of this share of a's figure."""
        if self.difference.is_thin or not self.estimate:
            return False
        low, high = self.estimate.interval
        return (high if self.lower_is_better else -low) < margin * abs(self.difference.a or 0)

    @property
    def row(self) -> Row:
        a, b, estimate = self.difference.a, self.difference.b, self.estimate
        difference = None if a is None or b is None else b - a
        low, high = estimate.interval if estimate else (None, None)
        return {
            "metric": self.metric,
            "a": a,
            "b": b,
            "difference": difference,
            "relative": difference / abs(a) if a and difference is not None else None,
            "ci_low": low,
            "ci_high": high,
            "p_value": estimate.p_value if estimate else None,
            "p_adjusted": self.p_adjusted,
            "result": self.result,
            "decides": self.decides,
        }


def correct(family: Iterable[Finding]) -> None:
    """Holm's correction over those that could be tested."""
    tested = [(each, each.estimate.p_value) for each in family if each.estimate]
    for (each, _), adjusted in zip(tested, holm(p for _, p in tested), strict=True):
        each.p_adjusted = adjusted
