"""Corrections for testing several things at once."""

from collections.abc import Iterable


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
