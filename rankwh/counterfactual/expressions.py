"""The user's SQL over what a list showed, checked. It is written as a grade's formula is."""

from collections.abc import Iterable

from rankwh.compiler.definitions import attribute_types
from rankwh.engines.duck import identifier
from rankwh.selection.selection import Selection


def score_sql(selection: Selection, text: str) -> str:
    return _checked(selection, text, "--score", ["query", *selection.dimensions], "value")


def pinned_sql(selection: Selection, text: str) -> str:
    return _checked(selection, text, "pinned under [bias]", [], "condition")


def _checked(selection: Selection, text: str, place: str, facts: Iterable[str], gives: str) -> str:
    # sqlglot is slow to import, and most runs have no use for it.
    from rankwh.compiler.expressions import Expression
    from rankwh.compiler.formulas import ATTRIBUTE_TYPES, checked

    types = dict.fromkeys(["item_id", *facts], "VARCHAR") | {"position": "INTEGER"}
    types |= {name: ATTRIBUTE_TYPES[type_] for name, type_ in attribute_types(selection.settings).items()}
    sql = checked(Expression(text, place, names=types), types, selection.package, gives)
    read = [name for name in types if identifier(name) in sql]
    selection.require_columns(read)
    for name in read:
        if name in selection.settings.attributes:
            selection.require_attribute(name)
    return sql
