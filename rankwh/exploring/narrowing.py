"""Which days of a table a user's query can see, so that the others are not fetched."""

from collections.abc import Collection
from datetime import date

import sqlglot
from sqlglot import exp

from rankwh.engines import EngineError
from rankwh.engines.duck import DuckDB, literal

# What a test of the day may be made of. None of it depends on chance or on another table.
_PLAIN = (
    *(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In, exp.And, exp.Or, exp.Not, exp.Paren),
    *(exp.Column, exp.Identifier, exp.Literal, exp.Cast, exp.DataType, exp.Add, exp.Sub, exp.Interval, exp.Var),
    exp.CurrentDate,
)


def days_seen(engine: DuckDB, statement: str, table: str, days: Collection[date]) -> list[date]:
    """All the days, unless every SELECT of the table reads it alone and has a plain test of `dt` in its WHERE."""
    tree = sqlglot.parse_one(statement, dialect="duckdb")
    tests = [_test_of(each) for each in tree.find_all(exp.Table) if each.name.lower() == table]
    is_quoted = any(table in each.name.lower() for each in tree.find_all(exp.Literal))  # as in query_table('runs')
    if not tests or not all(tests) or is_quoted:
        return list(days)
    listed = f"select unnest([{', '.join(map(literal, days))}]::date[]) as dt"
    try:
        return [day for (day,) in engine.execute(f"from ({listed}) where {' or '.join(tests)} order by dt")]
    except EngineError:  # The query itself will say what is wrong.
        return list(days)


def _test_of(table: exp.Table) -> str:
    select = table.parent.parent if isinstance(table.parent, exp.From) else None
    is_changed = table.alias_column_names or any(table.args.get(part) for part in ("pivots", "sample", "joins"))
    if not isinstance(select, exp.Select) or is_changed or any(map(select.args.get, ("joins", "laterals", "sample"))):
        return ""
    if not (where := select.args.get("where")):
        return ""
    own = {("", "dt"), (table.alias_or_name.lower(), "dt")}
    tests = []
    for part in where.this.flatten() if isinstance(where.this, exp.And) else [where.this]:
        columns = {(each.table.lower(), each.name.lower()) for each in part.find_all(exp.Column)}
        if columns and columns <= own and all(type(node) in _PLAIN for node in part.walk()):
            bare = part.transform(lambda node: exp.column("dt") if isinstance(node, exp.Column) else node)
            tests.append(f"({bare.sql('duckdb')})")
    return " and ".join(tests)
