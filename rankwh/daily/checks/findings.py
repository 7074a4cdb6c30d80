"""What was compared, and each difference in words."""

import math
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from rankwh.errors import count_of
from rankwh.results import Row

TOLERANCE = 1e-9


@dataclass
class Findings:
    compared: Counter[date] = field(default_factory=Counter)  # accepted requests
    differences: list[tuple[date, str]] = field(default_factory=list)

    def compare(self, day: date, subject: str, ours: Row | None, reference: Row | None, aside: str = "") -> None:
        """Keys count as well as values: a row that only one side has is a difference."""
        if ours is None or reference is None:
            problems = [] if ours is reference else [f"only {'the reference' if ours is None else 'the SQL'} has it"]
        else:
            problems = [
                f"{column}: SQL {ours.get(column)!r}, reference {value!r}"
                for column, value in reference.items()
                if not _agree(ours.get(column), value)
            ]
        if problems:
            self.differences.append((day, "\n  ".join([f"{subject} on {day}", *problems[:4], *filter(None, [aside])])))

    def __str__(self) -> str:
        shown = "\n".join(text for _, text in self.differences[:3])
        return f"{count_of(len(self.differences), 'difference')} between the SQL and the reference:\n{shown}"


def _agree(ours: Any, reference: Any) -> bool:
    if isinstance(ours, int | float) and isinstance(reference, int | float):
        return math.isclose(ours, reference, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return bool(ours == reference)
