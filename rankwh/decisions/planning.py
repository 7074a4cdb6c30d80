"""How much longer a test must run to show a difference of a given size."""

import math
from collections.abc import Mapping, Sequence

from rankwh.decisions.findings import Finding
from rankwh.results.errors import count_of
from rankwh.results.wording import joined
from rankwh.statistics.estimator import Difference
from rankwh.statistics.significance import LEVEL, boundary

_FARTHEST = 365
# A true difference that lies this many standard errors past the boundary is found four times in five.
_POWER = 0.84


def more_days(now: Difference, half: Difference, days: int, detect: float, planned: int, level: float) -> int | None:
    """The further days until a relative change of `detect` would probably show; None if over a year.

    Users who return add less than new ones, so the variance need not fall in step with the days. We measure how
    it fell since `half`, the first `days // 2` of them, and assume that it follows the same power of the days.
    """
    variance, earlier = _relative_variance(now), _relative_variance(half)
    if variance is None:
        return None
    power = min(1, max(0.1, math.log(earlier / variance) / math.log(days / (days // 2)))) if earlier else 1
    for total in range(days, days + _FARTHEST + 1):
        error = math.sqrt(variance * (days / total) ** power)
        if (boundary(total / planned, level) + _POWER) * error <= detect:
            return total - days
    return None


def outlook(
    deciding: Sequence[Finding], halves: Mapping[str, Difference], days: int, detect: float, planned: int, tests: int
) -> str:
    """A sentence on each deciding metric, the soonest first. `tests` is how many are corrected together."""

    def wait_for(size: float, finding: Finding) -> int | None:
        half = halves.get(finding.metric, Difference())
        return more_days(finding.difference, half, days, size, planned, LEVEL / tests)

    waits = {each.metric: wait_for(detect, each) for each in deciding}
    change = f"{detect * 100:.3g}%"
    sentences = []
    if seen := [name for name, wait in waits.items() if wait == 0]:
        sentences.append(f"A change of {change} in {joined(seen, 'or')} would probably have shown by now.")
    soonest_first = sorted((wait, name) for name, wait in waits.items() if wait)
    parts = [f"about {count_of(wait, 'more day')} in {name}" for wait, name in soonest_first]
    if never := [name for name, wait in waits.items() if wait is None]:
        parts.append(f"over a year in {joined(never, 'or')}")
    if parts:
        sentences.append(f"To show a change of {change} would take {'; '.join(parts)}.")
    # A change that is far larger than the one planned for shows far sooner.
    larger = [
        (wait, each.metric, size)
        for each in deciding
        if abs(size := each.row["relative"] or 0) > detect and (wait := wait_for(abs(size), each))
    ]
    if larger:
        wait, name, size = min(larger)
        sentences.append(
            f"If the {size:+.1%} seen so far in {name} is real, it would show in about {count_of(wait, 'more day')}."
        )
    return " ".join(sentences)


def _relative_variance(difference: Difference) -> float | None:
    if not (difference.a and difference.estimate and difference.estimate.variance):
        return None
    return difference.estimate.variance / difference.a**2
