"""The one compiler of users' SQL: a column of an input, a `where`, a grade's formula, a metric or a score.

An expression is written as for DuckDB, and has the same value wherever it is written. Beyond DuckDB's own rules:

- A value is converted to what it is used as: text to a number, a condition to 1 or 0, and a count to a condition.
- Arithmetic that has no answer, such as a division by 0, gives null.
- The least of some values is null if one is, or a cap would stand in for what was never measured.
"""

from collections.abc import Collection, Iterator, Mapping
from copy import copy

from sqlglot import exp

from rankwh.compiler.kinds import infer
from rankwh.compiler.syntax import name_of, parse_value
from rankwh.compiler.writing import Writer
from rankwh.engines.base import Kind
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError

# For each column that an expression reads, its real name and its kind, or None if it is absent.
Columns = Mapping[str, tuple[str, Kind] | None]
# What the whole is taken for, by what it `gives`. The fields of an input are typed later, by the reader.
_USES = {"value": "number", "condition": "boolean", "id": "name", "name": "name"}


class Expression:
    """One value for each row. Only with `windows` may it look at other rows. `place` names it in messages."""

    def __init__(self, text: str, place: str, windows: bool = False, names: Collection[str] = ()) -> None:
        self.text, self.place = text, place
        self.tree = parse_value(text, place, names, windows)

    @property
    def is_column(self) -> bool:
        return isinstance(self.tree.this, exp.Column)

    @property
    def columns(self) -> list[str]:
        """The columns that it reads; of a nested field such as a.b.c, the outermost."""
        return list(dict.fromkeys(column.parts[0].name for column in self.tree.find_all(exp.Column)))

    def conditions(self) -> Iterator["Expression"]:
        """What it joins with AND."""
        whole = self.tree.unnest()
        for node in whole.flatten() if isinstance(whole, exp.And) else [whole]:
            part = copy(self)
            part.tree = exp.Paren(this=node.copy())
            yield from part.conditions() if isinstance(node, exp.And) else [part]

    def sql(self, columns: Columns, package: Package, decimal: str | None = None, gives: str | None = None) -> str:
        """For the package's dialect. It `gives` a numeric "value", a "condition", or the type of an input's field."""
        try:
            return Writer(self.place, package, decimal, gives).write(self.typed(columns, package, gives))
        except RecursionError:
            raise InputError(f"{self.place} nests too deeply. Simplify it.") from None

    def typed(self, columns: Columns, package: Package, gives: str | None) -> exp.Expr:
        """A tree that has the columns' SQL in their places, and the kind and use of each value."""
        root = self.tree.copy()
        for column in list(root.find_all(exp.Column)):
            outer, *fields = (part.name for part in column.parts)
            node: exp.Expr = column
            while isinstance(node.parent, exp.Dot) and node.arg_key == "this":
                node = node.parent
                fields.append(node.expression.name)
            while isinstance(node.parent, exp.Paren) and node.parent is not root:
                node = node.parent
            found = columns[outer]
            node.replace(_column(*found, fields, package) if found else exp.null())
        infer(root, _USES.get(gives or ""))
        for each in root.find_all(exp.Var) if gives == "list" else ():
            if "column" in each.meta and _is_split(each):
                each.meta["use"] = "split"
        return root


def _column(name: str, kind: Kind, fields: list[str], package: Package) -> exp.Expr:
    """Text files have only columns of text, so one that has fields is read as JSON."""
    value = exp.Var(this=".".join(map(package.macros.identifier, [name, *(fields if kind != "text" else [])])))
    if fields and kind == "text":
        path = exp.JSONPath(expressions=[exp.JSONPathRoot(), *(exp.JSONPathKey(this=each) for each in fields)])
        value = exp.Var(this=f"({exp.JSONExtractScalar(this=value, expression=path).sql(package.dialect)})")
    value.meta.update(column=name, kind="other" if fields and kind != "text" else kind)
    return value


def _is_split(node: exp.Expr) -> bool:
    """Whether a value is split into a list, perhaps after a trim or the like."""
    parent = node.parent
    return isinstance(parent, exp.Func) and not node.index and ("split" in name_of(parent) or _is_split(parent))
