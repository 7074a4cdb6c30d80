"""Users' SQL over rankwh's own columns, whose types are known: a grade's formula, a metric, a score or a condition."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal

import duckdb
from sqlglot import exp

from rankwh.compiler.expressions import Columns, Expression
from rankwh.compiler.kinds import ORDERINGS, are_text_columns, compared
from rankwh.engines import DuckDB
from rankwh.engines.duck import identifier
from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package
from rankwh.package.signals import signals_of
from rankwh.results.errors import InputError, listed, nearest
from rankwh.settings import Settings

Types = Mapping[str, str]  # DuckDB's name for the type of each column on offer
# What is `ordered` is a number or a time, and only its values tell which.
AttributeType = Literal["name", "number", "flag", "time", "ordered"]
ATTRIBUTE_TYPES = {"name": "VARCHAR", "number": "DOUBLE", "flag": "BOOLEAN", "time": "TIMESTAMP", "ordered": "DOUBLE"}
_FORMULA = "formula under [grades]"
# Of an attribute's uses, the first of these counts.
_ATTRIBUTE_USES: dict[str, AttributeType] = {
    "time": "time",
    "instant": "time",
    "dated": "time",
    "number": "number",
    "exact": "number",
    "boolean": "flag",
    "ordered": "ordered",
}


def formula(text: str, place: str, types: Types, package: Package) -> str:
    """SQL that gives one number, in the package's dialect."""
    return checked(Expression(text, place, names=types), types, package, "value")


def checked(expression: Expression, types: Types, package: Package, gives: str) -> str:
    """DuckDB is asked for the result's type, which also finds unknown functions and mismatched values."""
    columns, place = columns_read(expression, types), expression.place
    sql = expression.sql(columns, Package(), gives=gives)
    read = {found[0] for found in columns.values() if found}
    row = ", ".join(["1 as rankwh_row", *(f"null::{types[name]} as {identifier(name)}" for name in read)])
    try:
        with _sealed_database().cursor() as connection:
            connection.execute(f"create temporary table one_row as select {row}")
            [result] = connection.sql(f"select {sql} from one_row where {sql} is null").types
    except duckdb.Error as error:
        cause = str(error).split("\n")[0].partition(": ")[2]
        raise InputError(f"{place} cannot be computed: {cause}\nIt is: {expression.text}") from None
    if DuckDB.kind(str(result)) not in ("integer", "fraction", "boolean") and result.id != "null":
        wanted = "a number or a condition" if gives == "value" else "true or false"
        raise InputError(f"{place} must give {wanted}, but gives {result}. It is: {expression.text}")
    return sql if package.dialect == "duckdb" else expression.sql(columns, package, gives=gives)


@cache
def _sealed_database() -> duckdb.DuckDBPyConnection:
    """One that can reach no file. To open it takes longer than to check an expression."""
    return duckdb.connect(config={"enable_external_access": False, "threads": 1})


def columns_read(expression: Expression, types: Types) -> Columns:
    spellings = {name.lower(): name for name in types}
    columns = {}
    for column in expression.tree.find_all(exp.Column):
        written = ".".join(part.name for part in column.parts)
        if not (name := spellings.get(written.lower())):
            raise InputError(
                f"{expression.place} reads '{written}', which is no column here. "
                f"Did you mean '{nearest(written, types)}'? It is: {expression.text}\n"
                f"It may read: {listed(types, most=80)}. (Text values go in single quotes.)"
            )
        columns[column.parts[0].name] = (name, DuckDB.kind(types[name]))
    return columns


def translations(settings: Settings, package: Package) -> dict[str, str]:
    """Each of the team's expressions, as it was written and in the package's dialect."""
    return {text: formula(text, place, types, package) for text, place, types in _expressions(settings, package)}


def attribute_uses(settings: Settings, package: Package) -> dict[str, AttributeType]:
    """The attributes that the formula uses as numbers, conditions or times, or only compares with each other."""
    found: dict[str, AttributeType] = {}
    expression = Expression(settings.grades.formula or "0", _FORMULA, names=_item_types(settings, package, {}))
    # The second look tells what is compared with an attribute whose type the first one found.
    for _ in range(2):
        known = {name: type_ for name, type_ in found.items() if type_ != "ordered"}
        tree = expression.typed(columns_read(expression, _item_types(settings, package, known)), package, "value")
        uses = {(node.meta["column"], _use(node)) for node in tree.walk() if "column" in node.meta}
        for name in set(settings.attributes) - set(known):
            if types := [type_ for use, type_ in _ATTRIBUTE_USES.items() if (name, use) in uses]:
                found[name] = types[0]
    return found


def _use(column: exp.Expr) -> str | None:
    is_ordered = isinstance(column.parent, ORDERINGS) and are_text_columns(compared(column.parent))
    return "ordered" if is_ordered else column.meta.get("use")


def _expressions(settings: Settings, package: Package) -> Iterator[tuple[str, str, Types]]:
    """The text of each, its place in the settings, and the columns on offer."""
    if settings.grades.formula:
        yield settings.grades.formula, _FORMULA, _item_types(settings, package, attribute_uses(settings, package))
    types = _request_types(settings, package)
    for name, metric in settings.metrics.items():
        yield metric.numerator, f"numerator under [metrics.{name}]", types
        yield metric.denominator, f"denominator under [metrics.{name}]", types


def _item_types(settings: Settings, package: Package, attributes: Mapping[str, AttributeType]) -> Types:
    by_kind = {"any": "BOOLEAN", "count": "BIGINT"}
    types = {each.item_column: by_kind.get(each.kind, "DOUBLE") for each in signals_of(package) if each.item_column}
    types |= dict.fromkeys(["seconds", "revenue", "default_grade"], "DOUBLE")
    hidden = {name.lower() for name in [*types, *settings.attributes]}
    facts = [*["surface"] * (settings.surfaces is not None), *settings.dimensions]
    types |= {name: "VARCHAR" for name in facts if name.lower() not in hidden}
    return types | {name: ATTRIBUTE_TYPES[attributes.get(name, "name")] for name in settings.attributes}


def _request_types(settings: Settings, package: Package) -> Types:
    fractions = {"seconds", "revenue", *(each.name for each in signals_of(package) if each.kind in ("sum", "max"))}
    counts = ["shown", *(column for column, *_ in package.macros.request_counts())]
    counts += package.macros.session_counts() if package.macros.has_sessions() else []
    measures = [measure.column for measure in daily_measures(package) if measure.family != "team"]
    types = {name: "DOUBLE" if name in fractions else "BIGINT" for name in counts}
    types |= dict.fromkeys(["ndcg", *measures], "DOUBLE")
    types |= dict.fromkeys(
        [*settings.dimensions, *package.macros.served_by(), "query", "user_id", "request_id"], "VARCHAR"
    )
    return types | {"ts": "TIMESTAMP", "dt": "DATE"}
