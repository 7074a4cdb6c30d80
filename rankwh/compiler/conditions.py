"""The condition of `--where`, which may use only functions of its row's values."""

from collections.abc import Mapping
from typing import Any

from rankwh.package.rendering import Package
from rankwh.results.errors import InputError


def condition(text: str, place: str, types: Mapping[str, str]) -> tuple[str, set[str]]:
    """As DuckDB SQL over columns of these DuckDB types, and the columns that it reads."""
    # sqlglot is slow to import, and most commands have no use for it.
    from sqlglot import Dialect, exp

    from rankwh.compiler.expressions import Expression
    from rankwh.compiler.formulas import checked, columns_read
    from rankwh.compiler.functions import FUNCTIONS
    from rankwh.compiler.syntax import name_of

    # sqlglot knows the usual functions of values. Of DuckDB's others, some read files, tables or settings.
    usual = {*map(str.lower, Dialect.get_or_raise("duckdb").parser_class.FUNCTIONS), *FUNCTIONS}
    usual |= {"hash", "strip_accents", "date_part"}
    # A command reads its requests many times, and chance would choose others each time.
    usual -= {"random", "rand", "uuid", "gen_random_uuid"}
    expression = Expression(text, place, names=types)
    for node in expression.tree.find_all(exp.Anonymous, exp.Table, exp.PositionalColumn, exp.Placeholder):
        if not (isinstance(node, exp.Anonymous) and node.name.lower() in usual):
            raise InputError(
                f"{place} cannot use {node.sql('duckdb', comments=False)}. Write one condition on the row's own "
                "columns, with SQL's usual functions of text, numbers and times."
            )
    read = {found[0] for found in columns_read(expression, types).values() if found}
    # A dimension that a request lacks is stored as the text (none), which must count as null wherever that is asked.
    texts = {name.lower() for name in read if types[name] == "VARCHAR"}
    for column in list(expression.tree.find_all(exp.Column)):
        asks: Any = column.parent
        while isinstance(asks, exp.Paren):
            asks = asks.parent
        if column.name.lower() in texts and (isinstance(asks, exp.Is) or name_of(asks) in ("coalesce", "ifnull")):
            column.replace(exp.Nullif(this=column.copy(), expression=exp.Literal.string("(none)")))
    return checked(expression, types, Package(), "condition"), read
