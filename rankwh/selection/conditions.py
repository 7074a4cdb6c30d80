"""Which rows a drill-down looks at: those with certain values, and those for which `--where` holds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

from rankwh.engines import EngineError
from rankwh.engines.duck import identifier, literal
from rankwh.results.errors import InputError, listed, nearest
from rankwh.warehouse.built import Built

NO_VALUE = "(none)"
# sqlglot knows the usual functions of values. Of DuckDB's others, some read files, tables or settings.
_OTHER_FUNCTIONS = ("hash", "hour", "minute", "isodow", "weekday", "prefix", "suffix", "strip_accents", "date_part")


@dataclass(frozen=True)
class Selection:
    values: Mapping[str, str] = field(default_factory=dict)  # by column
    where: str | None = None

    def condition(self, columns: Collection[str]) -> tuple[str, set[str]]:
        """As SQL over rows that have these columns, and the columns that it reads."""
        tests = [
            f"coalesce({identifier(name)}, '{NO_VALUE}') = {literal(value)}" for name, value in self.values.items()
        ]
        sql, read = ("true", set[str]()) if self.where is None else _checked(self.where, columns)
        return " and ".join([*tests, sql]), read | set(self.values)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A well-formed condition can still fail, as when it compares text with a number."""
        try:
            yield
        except EngineError as error:
            if self.where is None:
                raise
            raise InputError(f"--where cannot be computed: {error}\nIt is: {self.where}") from error


def _checked(text: str, columns: Collection[str]) -> tuple[str, set[str]]:
    # sqlglot is slow to import, and only --where needs it.
    from sqlglot import exp

    from rankwh.compiler.expressions import parse_value, translated

    tree = exp.paren(parse_value(text, "--where", names=columns))
    for node in tree.find_all(exp.Anonymous, exp.Table, exp.Columns, exp.PositionalColumn, exp.Placeholder):
        if not (isinstance(node, exp.Anonymous) and node.name.lower() in _OTHER_FUNCTIONS):
            raise InputError(
                f"--where cannot use {node.sql('duckdb')}. Write one condition on the row's own columns, "
                "with SQL's usual functions of text, numbers and times."
            )
    spellings = {name.lower(): name for name in columns}
    read = set()
    for column in list(tree.find_all(exp.Column)):
        written = ".".join(part.name for part in column.parts)
        if not (name := spellings.get(written.lower())):
            raise InputError(
                f"--where reads '{written}', which is no column here. Did you mean '{nearest(written, columns)}'?\n"
                f"It may read: {listed(columns, most=80)}. (Text values go in single quotes.)"
            )
        read.add(name)
        column.replace(exp.column(name, quoted=True))
    # In DuckDB 0 / 0 is NaN, which is greater than any number.
    for divisor in [division.expression for division in tree.find_all(exp.Div)]:
        divisor.replace(exp.Nullif(expression=exp.Literal.number(0))).set("this", divisor)
    return translated(tree, "duckdb", "--where"), read


def request_columns(built: Built) -> list[str]:
    return list(built.warehouse.columns("recommendation_metrics"))


def query_column(built: Built) -> str | None:
    """As the tables spell it, if the logs have one. It may be listed as a dimension too."""
    return next((name for name in request_columns(built) if name.lower() == "query"), None)


def lacking_columns(built: Built, names: Collection[str], days: Sequence[date]) -> dict[str, list[date]]:
    """The dimensions among these columns, and the query, that some days were built without, and those days."""
    dimensions = [name for name in names if name in built.dimensions]
    lacking = built.lacking("dimension", dimensions, days) if dimensions else {}
    if (query := query_column(built)) and query in names and query not in dimensions:
        with built.warehouse.connect(["recommendation_metrics"], days) as engine:
            found = engine.execute("select dt from recommendation_metrics group by dt having count(query) = 0")
        lacking |= {query: sorted(day for (day,) in found)} if found else {}
    return lacking


def check_top(top: int) -> int:
    if not 1 <= top <= 10**9:
        raise InputError(f"--top is {top}, but it is how many rows to show. Give a number such as 20.")
    return top
