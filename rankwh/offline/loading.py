"""What the readers of runs and judgments share."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from rankwh.engines import DuckDB
from rankwh.engines.duck import file_list
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError
from rankwh.results.rows import Row

Role = Literal["judgments", "run", "catalogue"]
ORDER_OF_ARGUMENTS = "The order is `rankwh eval JUDGMENTS RUN`, but `rankwh.evaluate(run, judgments)`."


@dataclass(frozen=True)
class Loaded:
    """A relation with query_id, item_id and the `values`, all of them usable."""

    relation: str
    origin: str  # for messages
    values: Sequence[str]  # of a run, position or score; of judgments, grade and perhaps weight and ts
    integers: frozenset[str] = frozenset()  # an id that is not among these columns is text
    is_labelled: bool = True  # whether its form or its header tells grades from scores
    notes: Sequence[str] = ()
    has_segment: bool = False  # whether the relation has that column too
    height: int | None = None  # of a matrix, its rows


@dataclass(frozen=True)
class Session:
    """One evaluation's engine, and how its inputs are to be read."""

    engine: DuckDB
    package: Package
    judged_columns: Sequence[str]
    columns: Mapping[str, str]  # our name: the user's
    encoding: str
    grades: Mapping[str | float, float] = field(default_factory=dict)  # by label, in lower case, or by number
    by: str | None = None  # the column of segments

    def sql(self, query: str, /, **values: Any) -> str:
        return self.package.query(f"offline/{query}", **values)

    def row(self, query: str, /, **values: Any) -> Row | None:
        return next(iter(self.engine.rows(self.sql(query, **values))), None)

    def store(self, role: Role, sql: str, *, is_costly: bool = True) -> str:
        """Make the role's relation, which frees the previous run's, and return its name."""
        self.engine.drop(f"stored_{role}")
        if is_costly:
            self.engine.table(f"stored_{role}", sql)
            return f"stored_{role}"
        self.engine.view(f"given_{role}", sql)
        return f"given_{role}"

    def load(self, role: Role, value: str, records: Iterable[tuple[str, str, float]]) -> str:
        """Store rows of query_id, item_id and `value`."""
        copy = self.engine.scratch_file(".csv")
        with copy.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(records)
        relation = self.store(role, self.sql("records", files=file_list([copy]), value=value))
        copy.unlink()
        return relation


def number(name: str, given: Any) -> float:
    """A score, position or grade. The ValueError is a clause for the caller's message."""
    try:
        value = float(given)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if name == "position" and not (0 <= value <= 2e9 and value.is_integer()):
        raise ValueError(f"the rank '{quoted(given)}' is not a whole number from 0 up")
    if math.isnan(value) or (name == "grade" and math.isinf(value)):
        raise ValueError(f"the {name} '{quoted(given)}' is not a number")
    return value


def quoted(given: Any) -> str:
    """Python refuses to print a whole number of thousands of digits."""
    return "more than 1e308" if isinstance(given, int) and abs(given) > 1e308 else f"{given!s:.50}"


def unrated_notes(count: int) -> list[str]:
    return [f"Rows with an empty grade (not judged): {count:,}."] if count else []


def swapped(origin: str, role: Role, evidence: str) -> InputError:
    mistake = "a run, not judgments" if role == "judgments" else "judgments, not a run"
    return InputError(f"{origin} looks like {mistake}: {evidence}.\nAre the arguments swapped? {ORDER_OF_ARGUMENTS}")
