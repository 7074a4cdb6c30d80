"""What was compared, and each difference in words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import itemgetter
from typing import Any

from rankwh.results.errors import count_of
from rankwh.results.rows import Row

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Between:
    """A figure of which the reference knows only the bounds."""

    least: float
    most: float = math.inf

    def __repr__(self) -> str:
        if self.most == math.inf:
            return f"at least {self.least:.15g}"
        return f"{self.least:.15g}" if self.least == self.most else f"from {self.least:.15g} to {self.most:.15g}"


@dataclass(frozen=True)
class Sum:
    """A sum of fractions. Its rounding grows with the `size` of its terms, which may cancel."""

    value: float
    size: float

    def __add__(self, other: "Sum") -> "Sum":
        return Sum(self.value + other.value, self.size + other.size)

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass
class Findings:
    compared: Counter[date] = field(default_factory=Counter)  # accepted requests
    differences: list[tuple[date, str]] = field(default_factory=list)

    def compare(self, day: date, subject: str, ours: Row | None, reference: Row | None) -> None:
        self.note(day, subject, differences(ours, reference))

    def compare_rows(
        self,
        table: str,
        columns: Sequence[str],
        ours: Iterable[Row],
        reference: Iterable[Row],
        is_complete: bool = True,
    ) -> None:
        """Rows that have no key, and may come twice. Unless the reference `is_complete`, the SQL may have more."""
        published, expected = (Counter(map(itemgetter("dt", *columns), rows)) for rows in (ours, reference))
        extras = {"the SQL": published - expected if is_complete else Counter(), "the reference": expected - published}
        for side, rows in extras.items():
            for day, *values in rows:
                described = ", ".join(f"{n} {v}" for n, v in zip(columns, values, strict=True) if v is not None)
                self.note(day, f"a row in {table}", [f"only {side} has {described}"])

    def note(self, day: date, subject: str, problems: list[str], aside: str = "") -> None:
        if problems:
            self.differences.append((day, "\n  ".join([f"{subject} on {day}", *problems[:4], *filter(None, [aside])])))

    def __str__(self) -> str:
        shown = "\n".join(text for _, text in self.differences[:3])
        return f"{count_of(len(self.differences), 'difference')} between the SQL and the reference:\n{shown}"


def differences(ours: Row | None, reference: Row | None) -> list[str]:
    """Keys count as well as values: a row that only one side has is a difference."""
    if ours is None or reference is None:
        return [] if ours is reference else [f"only {'the reference' if ours is None else 'the SQL'} has it"]
    if reference.items() <= ours.items():
        return []
    return [
        f"{column}: SQL {ours[column]!r}, reference {value!r}" if column in ours else f"the SQL has no {column}"
        for column, value in reference.items()
        if column not in ours or not (ours[column] == value or _agree(ours[column], value))
    ]


def _agree(ours: Any, reference: Any) -> bool:
    if not isinstance(ours, int | float):
        return False
    if isinstance(reference, Between):
        return reference.least <= ours <= reference.most
    slack = TOLERANCE
    if isinstance(reference, Sum):
        reference, slack = reference.value, max(slack, 1e-12 * reference.size)
    if not isinstance(reference, int | float):
        return False
    both_nan = math.isnan(ours) and math.isnan(reference)
    return both_nan or math.isclose(ours, reference, rel_tol=TOLERANCE, abs_tol=slack)
