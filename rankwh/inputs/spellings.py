"""Is 01/02/2024 in January, and is 1,234 above a thousand? The rest of the column tells, or nothing does."""

from collections.abc import Sequence

from rankwh.engines import Engine
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, place


class Ambiguous(InputError):
    """Its first line gives the evidence, and its second the setting that would settle it."""


def decimal_mark(engine: Engine, package: Package, views: Sequence[str], column: str, has_semicolons: bool) -> str:
    """A lone 1.200 is taken for a fraction, except between semicolons, where a point as often marks thousands."""
    name = package.macros.identifier(column)
    doubtful = f"instr({name}, ',') > 0 or {name} like '{'%.___' if has_semicolons else '%.%.%'}'"
    if not any(engine.rows(f"select 1 from {view} where {doubtful} limit 1") for view in views):
        return "."
    seen = _examples(engine, package, views, column, "decimal_evidence")
    advice = 'Set decimal = "," or decimal = "." for this input.'
    comma = seen.get("grouped") or seen.get(",")
    # 1.234 is 1234 only beside a number such as 1.234,5; one stray comma must not multiply a column.
    point = seen.get(".") or (None if "grouped" in seen else seen.get("point or group"))
    if comma and point:
        raise Ambiguous(f"{column} has both decimal marks: {comma} and {point}.\n{advice}")
    if not comma and "." not in seen:
        if "either" in seen:
            raise Ambiguous(f"{column} is ambiguous: the comma in {seen['either']} may mark decimals.\n{advice}")
        if point and has_semicolons:
            raise Ambiguous(f"{column} is ambiguous: the point in {point} may mark thousands.\n{advice}")
    return "," if comma else "."


def day_order(engine: Engine, package: Package, views: Sequence[str], column: str) -> str:
    """'day first', 'month first', or 'none' if no date needs to know."""
    seen = _examples(engine, package, views, column, "day_order_evidence")
    advice = 'Set timestamp_format for this input, such as "%d/%m/%Y %H:%M:%S" or "%m/%d/%Y %H:%M:%S".'
    if "day first" in seen and "month first" in seen:
        raise Ambiguous(
            f"{column} has the day first in {seen['day first']}, but the month in {seen['month first']}.\n{advice}"
        )
    if set(seen) - {"same"} == {"either"}:
        raise Ambiguous(f"{column} is ambiguous: {seen['either']} may have the day or the month first.\n{advice}")
    return "month first" if "month first" in seen else "day first" if seen else "none"


def _examples(engine: Engine, package: Package, views: Sequence[str], column: str, test: str) -> dict[str, str]:
    rows = engine.rows(package.query("reading/evidence", views=views, column=column, test=test))
    return {row["verdict"]: f"'{row['text']}' ({place(row['file'], row['line'])})" for row in rows}
