"""Which arm the others are compared with, where neither the plan nor the address says."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

_INCUMBENT = {"base", "baseline", "champion", "control", "ctrl", "current", "default", "holdout", "legacy", "old"}
_INCUMBENT |= {"off", "original", "prod", "production"}
_CHALLENGER = {"candidate", "challenger", "experiment", "new", "on", "test", "treatment", "variant"}


def baseline_first(arms: Sequence[str], days_of: Mapping[str, set[date]]) -> list[str]:
    """The arms come busiest first. The baseline is the one whose name says so, as `control` and `old` do.

    Failing that, it is the older of the two busiest or, if they began together, the first by name: v9 before v10.
    """

    def claim(arm: str) -> int:
        words = set(re.findall("[a-z]+", arm.lower()))
        return bool(words & _INCUMBENT) - bool(words & _CHALLENGER)

    def seniority(arm: str) -> tuple[date, str]:
        return min(days_of[arm]), re.sub(r"\d+", lambda digits: digits[0].zfill(20), arm.lower())

    best = max(map(claim, arms), default=0)
    first = sorted([arm for arm in arms if claim(arm) == best][:2], key=seniority)[:1]
    return first + [arm for arm in arms if arm not in first]
