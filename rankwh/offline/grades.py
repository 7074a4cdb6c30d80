"""`--grades`: the number that each label stands for."""

import math
from collections.abc import Mapping
from typing import Any

from rankwh.offline.loading import Session
from rankwh.results.errors import InputError

_EXAMPLE = "--grades 'E=1,S=0.1,C=0.01,I=0'"


def parse_grades(given: str | Mapping[Any, Any] | None) -> dict[str | float, float]:
    """From a dict, or from text such as E=1,S=0.1."""
    if isinstance(given, str):
        pairs: list[tuple[Any, Any]] = [pair.rpartition("=")[::2] for pair in given.split(",")]
    else:
        pairs = list((given or {}).items())
    grades: dict[str | float, float] = {}
    for label, grade in pairs:
        if isinstance(value := _key(int(grade) if isinstance(grade, bool) else grade), str) or _key(label) == "":
            raise InputError(f"cannot read the grades '{given}'. Give each label a number, as in {_EXAMPLE}.")
        if grades.setdefault(_key(label), value) != value:
            raise InputError(f"the label '{label}' is given two grades. Keep one.")
    return grades


def grade_advice(session: Session) -> str:
    if session.grades:
        return "Give --grades every label, and every number above 0"
    return f"If the grades are labels, give each a number, as in {_EXAMPLE}, or grades={{…}} in Python"


def _key(label: Any) -> str | float:
    """2, 2.0 and '2' are one label, and so are E and e."""
    try:
        value = math.nan if isinstance(label, bool) else float(label)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    return value if math.isfinite(value) else str(label).strip().lower()
