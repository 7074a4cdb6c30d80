"""The condition of `--where`."""

from collections.abc import Mapping


def condition(text: str, place: str, types: Mapping[str, str]) -> tuple[str, set[str]]:
    """As DuckDB SQL over columns of these DuckDB types, and the columns that it reads."""
    from sqlglot import exp

    from rankwh.compiler.expressions import parse_value, translated
    from rankwh.results.errors import InputError, listed, nearest

    others = ("hash", "hour", "minute", "isodow", "weekday", "prefix", "suffix", "strip_accents", "date_part")
    tree = exp.paren(parse_value(text, place, names=types))
    for node in tree.find_all(exp.Anonymous, exp.Table, exp.Columns, exp.PositionalColumn, exp.Placeholder):
        if not (isinstance(node, exp.Anonymous) and node.name.lower() in others):
            raise InputError(
                f"{place} cannot use {node.sql('duckdb')}. Write one condition on the row's own columns, "
                "with SQL's usual functions of text, numbers and times."
            )
    spellings = {name.lower(): name for name in types}
    read = set()
    for column in list(tree.find_all(exp.Column)):
        written = ".".join(part.name for part in column.parts)
        if not (name := spellings.get(written.lower())):
            raise InputError(
                f"{place} reads '{written}', which is no column here. Did you mean '{nearest(written, types)}'?\n"
                f"It may read: {listed(types, most=80)}. (Text values go in single quotes.)"
            )
        read.add(name)
        column.replace(exp.column(name, quoted=True))
    for divisor in [division.expression for division in tree.find_all(exp.Div)]:
        divisor.replace(exp.Nullif(expression=exp.Literal.number(0))).set("this", divisor)
    return translated(tree, "duckdb", place), read
