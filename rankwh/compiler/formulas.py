"""A team's own SQL over rankwh's columns: the formula for a grade, and the two parts of each metric.

It is written as for DuckDB. On every engine, true is 1, a count is true unless it is 0, and division by 0 is null.
So is the least of some values if one is unknown, or a cap would stand in for what was never measured.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import duckdb
import sqlglot
from sqlglot import exp

from rankwh.compiler.expressions import parse_value, translated
from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package
from rankwh.package.signals import signals_of
from rankwh.results.errors import InputError, listed, nearest
from rankwh.settings import Settings

# What is `ordered` is a number or a time, and only its values tell which.
Type = Literal["name", "number", "flag", "time", "ordered"]
_SQL_TYPES = {"name": "text", "number": "double", "ordered": "double", "flag": "boolean", "time": "timestamp"}
_NUMBERS = ("number", "ordered")
_FORMULA = "formula under [grades]"
_DIVISIONS = (exp.Div, exp.IntDiv, exp.Mod)
_ARITHMETIC = (
    *_DIVISIONS,
    *(exp.Add, exp.Sub, exp.Mul, exp.Pow, exp.Neg, exp.Abs, exp.Sign, exp.Round, exp.Floor, exp.Ceil),
    *(exp.Ln, exp.Log, exp.Exp, exp.Sqrt, exp.Greatest, exp.Least),
)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_EQUALITIES = (exp.EQ, exp.NEQ, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Is)
# These give back one of their arguments, which is therefore used as they are.
_CHOICES = (exp.Paren, exp.Coalesce, exp.Nullif, exp.If, exp.Case)


def translations(settings: Settings, package: Package) -> dict[str, str]:
    """Each of the team's expressions, as it was written and in the package's dialect."""
    return {text: Formula(text, place, types).sql(package) for text, place, types in _expressions(settings, package)}


def attribute_uses(settings: Settings, package: Package) -> dict[str, Type]:
    """The attributes that the formula uses as numbers, conditions or times, or only compares with each other."""
    found: dict[str, Type] = {}
    types = _behaviour_types(package) | _texts(settings)
    # The second look tells what is compared with an attribute whose type the first one found.
    for _ in range(2):
        formula = Formula(settings.grades.formula or "0", _FORMULA, types)
        for column in formula.tree.find_all(exp.Column):
            use = formula.use_of(column)
            if column.name in settings.attributes and use != "name" and found.get(column.name, "ordered") == "ordered":
                found[column.name] = use
        types.update((name, use) for name, use in found.items() if use != "ordered")
    return found


def _expressions(settings: Settings, package: Package) -> Iterator[tuple[str, str, Mapping[str, Type]]]:
    """The text of each, its place in the settings, and the columns on offer."""
    if settings.grades.formula:
        types = _behaviour_types(package) | _texts(settings) | attribute_uses(settings, package)
        yield settings.grades.formula, _FORMULA, types
    types = _request_types(settings, package)
    for name, metric in settings.metrics.items():
        yield metric.numerator, f"numerator under [metrics.{name}]", types
        yield metric.denominator, f"denominator under [metrics.{name}]", types


def _texts(settings: Settings) -> dict[str, Type]:
    return dict.fromkeys(settings.attributes, "name")


def _behaviour_types(package: Package) -> dict[str, Type]:
    types: dict[str, Type] = {
        signal.item_column: "flag" if signal.kind == "any" else "number"
        for signal in signals_of(package)
        if signal.item_column
    }
    return types | dict.fromkeys(["seconds", "revenue", "default_grade"], "number")


def _request_types(settings: Settings, package: Package) -> dict[str, Type]:
    counts = [column for column, *_ in package.macros.request_counts()]
    measures = [measure.column for measure in daily_measures(package) if measure.family != "team"]
    types: dict[str, Type] = dict.fromkeys(["shown", *counts, "ndcg", *measures], "number")
    types |= dict.fromkeys([*settings.dimensions, "model", "query", "user_id", "request_id"], "name")
    return types | {"ts": "time", "dt": "time"}


class Formula:
    """SQL that gives one number from columns of these `types`. `place` names it in messages."""

    def __init__(self, text: str, place: str, types: Mapping[str, Type]) -> None:
        self.text, self.place, self.types = text, place, types
        self.tree = exp.paren(parse_value(text, place, names=types))
        spellings = {name.lower(): name for name in types}
        for column in list(self.tree.find_all(exp.Column)):
            written = ".".join(part.name for part in column.parts)
            if written.lower() not in spellings:
                raise InputError(
                    f"{place} reads '{written}', which is no column. Did you mean '{nearest(written, types)}'? "
                    f"It is: {text}\nIt may read: {listed(types, most=80)}. (Text values go in single quotes.)"
                )
            column.replace(exp.column(spellings[written.lower()], quoted=True))

    def use_of(self, node: exp.Expr) -> Type:
        """What the expression around a value takes it for."""
        parent = node.parent
        if parent is None or isinstance(parent, _ARITHMETIC):
            return "number"
        if isinstance(parent, exp.Connector | exp.Not):
            return "flag"
        if node.arg_key == "this" and isinstance(parent, exp.Case):
            return self._like([branch.this for branch in parent.args["ifs"]]) or "name"
        if node.arg_key == "this" and isinstance(parent, exp.If):
            return "name" if isinstance(parent.parent, exp.Case) and parent.parent.this else "flag"
        if isinstance(parent, _CHOICES):
            return self.use_of(parent)
        if isinstance(parent, _ORDERINGS + _EQUALITIES):
            others = [side for side in parent.iter_expressions() if side is not node]
            if not isinstance(parent, _ORDERINGS):
                return self._like(others) or "name"
            if any(side.is_string and re.match(r"\d{4}-\d\d-\d\d", side.name) for side in others):
                return "time"
            return self._like(others) or ("ordered" if all(isinstance(s, exp.Column) for s in others) else "number")
        if _is_time(parent):
            return "time"
        return "name"

    def _like(self, values: Iterable[exp.Expr]) -> Type | None:
        """The type of the values that another is compared with, if they show it."""
        for value in (each.unnest() for each in values):
            if value.is_string:
                return "name"
            if isinstance(value, exp.Boolean):
                return "flag"
            if _is_time(value):
                return "time"
            if value.is_number or isinstance(value, _ARITHMETIC):
                return "number"
            if isinstance(value, exp.Column) and self.types[value.name] != "name":
                return self.types[value.name]
        return None

    def sql(self, package: Package) -> str:
        conditions = self.tree.find_all(exp.Predicate, exp.Connector, exp.Not)
        as_numbers = [each for each in conditions if self.use_of(each) in _NUMBERS]
        columns = [(each, self.types[each.name], self.use_of(each)) for each in self.tree.find_all(exp.Column)]
        for column, type_, use in columns:
            if type_ == "flag" and use in _NUMBERS:
                as_numbers.append(column)
            elif (type_, use) == ("number", "flag"):
                column.replace(exp.paren(column.copy().neq(0)))
            elif type_ == "name" and use in _NUMBERS:
                column.replace(_template("coalesce(try_cast(:a as double), try_cast(:a as boolean)::int)", column))
        for value in as_numbers:
            number = value.replace(exp.Cast(to=exp.DataType.build("integer")))
            number.set("this", value)
        for division in list(self.tree.find_all(*_DIVISIONS)):
            divisor = division.expression
            divisor.replace(exp.Nullif(expression=exp.Literal.number(0))).set("this", divisor)
        # Innermost first, as each of these is replaced by copies of its parts.
        for node in reversed(list(self.tree.find_all(exp.Least, exp.EQ, exp.NEQ))):
            parts = list(node.iter_expressions())
            if isinstance(node, exp.Least):
                is_known = exp.and_(*(exp.paren(part).is_(exp.null()).not_() for part in parts))
                node.replace(exp.case().when(is_known, node.copy()))
            elif all(isinstance(part, exp.Column) and self.types[part.name] == "name" for part in parts):
                is_same = _template("(coalesce(try_cast(:a as double) = try_cast(:b as double), :a = :b))", *parts)
                node.replace(is_same if isinstance(node, exp.EQ) else exp.paren(is_same.not_()))
        self._refuse_if_no_number()
        return translated(self.tree.this, package.dialect, self.place)

    def _refuse_if_no_number(self) -> None:
        """DuckDB is asked for the result's type, which also finds unknown functions and mismatched values."""
        row = ", ".join(
            f"null::{_SQL_TYPES[type_]} as {exp.column(name, quoted=True).sql()}" for name, type_ in self.types.items()
        )
        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
                connection.execute(f"create table one_row as select {row}")
                [result] = connection.sql(f"select {self.tree.sql('duckdb')} from one_row").types
        except duckdb.Error as error:
            cause = str(error).split("\n")[0].partition(": ")[2]
            raise InputError(f"{self.place} cannot be computed: {cause}\nIt is: {self.text}") from None
        if not any(word in result.id for word in ("int", "double", "float", "decimal", "boolean")):
            raise InputError(f"{self.place} must give a number or a condition, but gives {result}. It is: {self.text}")


def _is_time(node: exp.Expr) -> bool:
    return isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEMPORAL_TYPES)


def _template(sql: str, a: exp.Expr, b: exp.Expr | None = None) -> exp.Expr:
    return exp.replace_placeholders(sqlglot.parse_one(sql, "duckdb"), a=a.copy(), b=(b or a).copy())
