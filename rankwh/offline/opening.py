"""An engine in a scratch folder, ready to read runs and judgments as the user's options say."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from rankwh.engines.duck import scratch_engine
from rankwh.inputs.scan import naming_damage
from rankwh.offline.columns import check_choices
from rankwh.offline.grades import parse_grades
from rankwh.offline.loading import Session
from rankwh.package.measures import Measure
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError


@contextmanager
def open_session(
    package: Package,
    measures: Sequence[Measure],
    grades: str | Mapping[Any, float] | None,
    columns: Mapping[str, str] | None,
    encoding: str,
    by: str | None = None,
) -> Iterator[Session]:
    columns = check_reading(columns, encoding)
    judged_columns = package.macros.judged_columns(measures)
    with scratch_engine() as engine:
        session = Session(engine, package, judged_columns, columns, encoding, parse_grades(grades), by)
        with naming_damage(engine, session.files):
            yield session


def check_count(option: str, number: Any) -> None:
    if not isinstance(number, Integral) or not 1 <= int(number) <= 10**9:
        raise InputError(f"{option} is a whole number from 1 up, such as 10.")


def check_reading(columns: Mapping[str, str] | None, encoding: str) -> dict[str, str]:
    """Returns the columns, with their names as text."""
    check_choices(columns or {})
    try:
        "text".encode(encoding)
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'. Try utf-8, gbk, cp1252 or utf-16.") from None
    return {ours: str(theirs) for ours, theirs in (columns or {}).items()}
