"""Grades as people give them: numbers, labels that `--grades` maps to numbers, or nothing at all."""

import math
from collections.abc import Mapping
from typing import Any

from rankwh.offline.loading import Session, number, quoted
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
        try:
            value = number("grade", grade)
        except ValueError:
            value = None
        if value is None or _key(label) == "":
            raise InputError(f"cannot read the grades '{given}'. Give each label a number, as in {_EXAMPLE}.")
        if grades.setdefault(_key(label), value) != value:
            raise InputError(f"the label '{label}' is given two grades. Keep one.")
    return grades


def read_grade(session: Session, given: Any) -> float:
    """The ValueError is a clause for the caller's message."""
    try:
        if not session.grades:
            return number("grade", given)
        key = _key(given)
        return key if isinstance(key, float) and key <= 0 and key not in session.grades else session.grades[key]
    except (ValueError, KeyError):
        fault = "is not in --grades" if session.grades else "is not a number"
        advice = f". {grade_advice(session)}" if session.grades or isinstance(given, str) else ""
        raise ValueError(f"the grade '{quoted(given)}' {fault}{advice}") from None


def grade_advice(session: Session) -> str:
    if session.grades:
        return "Give --grades every label, and every number above 0"
    return f"If the grades are labels, give each a number, as in {_EXAMPLE}, or grades={{…}} in Python"


def is_empty(given: Any) -> bool:
    """None, NaN, empty text, or pandas.NA, which refuses to say whether it equals itself."""
    if isinstance(given, str):
        return not given.strip()
    return given is None or type(given).__name__ == "NAType" or (not hasattr(given, "__len__") and given != given)


def _key(label: Any) -> str | float:
    """2, 2.0 and '2' are one label, and so are E and e."""
    try:
        value = math.nan if isinstance(label, bool) else float(label)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    return value if math.isfinite(value) else str(label).strip().lower()
