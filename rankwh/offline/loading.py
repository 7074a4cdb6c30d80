"""What every format of runs and judgments gives, and what the one typing step makes of it."""

import csv
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rankwh.engines import DuckDB
from rankwh.engines.duck import file_list, literal
from rankwh.inputs.layout import File
from rankwh.inputs.scan import Part, part_of
from rankwh.package.rendering import Package
from rankwh.results import limits
from rankwh.results.errors import InputError
from rankwh.results.rows import Row

Role = Literal["judgments", "run", "catalogue"]
ORDER_OF_ARGUMENTS = "The order is `rankwh eval JUDGMENTS RUN`, but `rankwh.evaluate(run, judgments)`."


@dataclass(frozen=True)
class Raw:
    """Columns under our names, with their values as the format has them."""

    parts: Sequence[Part]
    origin: str  # for messages
    unit: Literal["line", "row", "query"]  # by which a message points to a value
    columns: Mapping[str, str] = field(default_factory=dict)  # the source's own names for them
    notes: Sequence[str] = ()
    height: int | None = None  # of a matrix, its rows
    queries: int = 0  # how many it lists, if it can list one without items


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
    queries: int = 0  # as in Raw
    least_position: int | None = None  # of a run that has positions
    has_rater: bool = False  # whether the relation has that column too
    has_query_weight: bool = False  # likewise
    is_numbered: bool = False  # whether its lines name no items
    is_unique: bool = False  # whether its form lets no query have an item twice


@dataclass
class FeatureRows:
    """Each line's query and item, if the judgments are lines of features. Scores without ids follow that order."""

    pairs: list[tuple[str, str]] = field(default_factory=list)
    origin: str = ""
    has_names: bool = True  # for its items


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
    files: list[File] = field(default_factory=list)  # that have been opened
    feature_rows: FeatureRows = field(default_factory=FeatureRows)

    def sql(self, query: str, /, **values: Any) -> str:
        return self.package.query(f"offline/{query}", **values)

    def row(self, query: str, /, **values: Any) -> Row | None:
        return next(iter(self.engine.rows(self.sql(query, **values))), None)

    def store(self, name: str, sql: str, *, is_costly: bool = True) -> str:
        """Make a relation, which frees the previous run's of that name, and return its full name."""
        self.engine.drop(f"stored_{name}")
        if is_costly:
            self.engine.table(f"stored_{name}", sql)
            return f"stored_{name}"
        self.engine.view(f"given_{name}", sql)
        return f"given_{name}"

    def arrays(self, name: str, columns: Mapping[str, Any]) -> str:
        """A relation that reads NumPy arrays where they are."""
        self.engine.connection.register(f"{name}_arrays", columns)
        return f"{name}_arrays"

    def part(self, source: str, origin: str, line: str = "null") -> Part:
        """A relation's rows as raw columns. If it has no column of `line` numbers, they have none."""
        numbers = f"{literal(origin)} as rankwh_file, {line}::bigint - 1 as rankwh_row"
        part = part_of(self.engine, f"select *, {numbers} from {source}", origin)
        return replace(part, kinds={name: kind for name, kind in part.kinds.items() if name != line})

    def records(
        self, origin: str, names: Sequence[str], records: Iterable[Sequence[Any]], numbers: Container[str] = ()
    ) -> Part:
        """Rows from Python, as text but for the columns of `numbers`. A column called `line` numbers them."""
        copy = self.engine.scratch_file(".csv")
        with copy.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(records)
        rows = self.sql("records", files=file_list([copy]), names=names, numbers=numbers, longest=limits.LINE_BYTES)
        return replace(self.part(rows, origin, "line" if "line" in names else "null"), is_text=True)


def quoted(given: Any) -> str:
    """Python refuses to print a whole number of thousands of digits."""
    return "more than 1e308" if isinstance(given, int) and abs(given) > 1e308 else f"{given!s:.50}"


def swapped(origin: str, role: Role, evidence: str) -> InputError:
    mistake = "a run, not judgments" if role == "judgments" else "judgments, not a run"
    return InputError(f"{origin} looks like {mistake}: {evidence}.\nAre the arguments swapped? {ORDER_OF_ARGUMENTS}")
