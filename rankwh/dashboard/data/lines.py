"""The values behind a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Values = Sequence[float | None]


@dataclass(frozen=True)
class Line:
    """Each sequence has an entry for every x of its chart, or is empty. None is a gap."""

    name: str
    y: Values
    lower: Values = ()
    upper: Values = ()
    alerts: Sequence[bool] = ()
    volumes: Sequence[int | None] = ()  # what each value rests on


@dataclass(frozen=True)
class Lines:
    x: Sequence[Any]  # days or numbers, in order
    lines: Sequence[Line]
