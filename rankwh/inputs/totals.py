"""A catalogue's row of totals. A log or a run rejects one for its empty fields, but here it would pass for an item."""

from rankwh.engines import Engine
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, place


def refuse_totals_row(engine: Engine, package: Package, relation: str) -> None:
    for row in engine.rows(package.query("reading/totals_row", relation=relation)):
        raise InputError(
            f"{place(row['file'], row['line'])}: {row['item_id']!r} looks like a row of totals, and would count as an "
            "item.\nRemove it or, if it is an item, make it the first row."
        )
