"""The catalogue and the judgments. They are small and curated, so no row may be bad, and they must meet the logs."""

import logging

from rankwh.daily.rejections import describe_bad_row
from rankwh.engines import Engine
from rankwh.inputs.sources import Source
from rankwh.inputs.totals import refuse_totals_row
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, listed

log = logging.getLogger(__name__)


def refuse_bad_lookup(engine: Engine, package: Package, name: str, source: Source) -> None:
    if name == "judgments" and "grade" not in source.table.columns and source.unread:
        raise InputError(
            f"{source.files[0]} has no column 'grade', but it has: {listed(source.unread)}.\n"
            f'Name the right one under [judgments.columns], as grade = "{source.unread[0]}"; '
            'if every row is relevant, write grade = "1".'
        )
    if name == "items":
        refuse_totals_row(engine, package, "source_items")
    for bad in engine.rows(package.query("checks/bad_lookup_row", name=name)):
        raise InputError(describe_bad_row(bad, "Correct or remove that line."))
    if not engine.rows(f"select 1 from source_{name} limit 1"):
        raise InputError(f"the [{name}] input has no rows. Export it again, or remove the section.")


def refuse_unmatched_lookups(engine: Engine, package: Package) -> None:
    """Item ids in another spelling would give wrong figures; queries in another spelling give none."""
    for name, column in [("items", "item_id"), ("judgments", "item_id"), ("judgments", "query")]:
        if not package.macros.has_input(name):
            continue
        if engine.rows(package.query("checks/matching_lookup", name=name, column=column)):
            continue
        shown, known = (engine.value(f"select min({column}) from stg_rankwh__{each}") for each in ("impressions", name))
        if shown is None:
            continue
        message = (
            f"no {column} of the impressions is in [{name}]: they have {shown!r}, and it has {known!r}.\n"
            "Map them so that they are equal as text."
        )
        if column == "item_id":
            raise InputError(message)
        log.warning("%s Until then, no list is scored.", message)
