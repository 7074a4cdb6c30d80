"""The catalogue, and the measures that describe a run by its items."""

from collections.abc import Sequence
from typing import Any

from rankwh.offline.columns import naming
from rankwh.offline.loading import Session
from rankwh.offline.sources import read
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError


def load_catalogue(session: Session, source: Any, measures: Sequence[Measure]) -> None:
    """Make the table catalogue, from a row for each item or from a row for each interaction of a user with one."""
    rows = read(session, source, "the items argument", "catalogue")
    reads = {column for measure in measures for column in measure.reads}
    if "category" in reads - set(rows.values):
        raise InputError(
            f"diversity needs each item's category, but {rows.origin} has no such column. "
            f"Name the one to use: {naming('category', 'NAME')}."
        )
    if "popularity" in reads and not {"popularity", "user_id"} & set(rows.values):
        raise InputError(
            f"novelty needs each item's popularity, but {rows.origin} has no such column. Name the one to use: "
            f"{naming('popularity', 'NAME')}. Or give the training interactions, with a user_id and an item_id."
        )
    for column in sorted(reads.intersection(rows.values)):
        if found := session.row("mixed", relation=rows.relation, key="item_id", value=column):
            raise InputError(
                f"{rows.origin} gives item '{found['item_id']}' the {column} '{found['one']}', "
                f"and also '{found['another']}'. Keep one."
            )
    session.engine.table("catalogue", session.sql("catalogue", rows=rows.relation, has=rows.values, reads=reads))
    if "category" in reads and not session.engine.value("select count(category) from catalogue"):
        raise InputError(f"no item of {rows.origin} has a category. Name another column: {naming('category', 'NAME')}.")
    if "popularity" in reads and not session.engine.value("select min(amount) >= 0 and max(amount) > 0 from catalogue"):
        raise InputError(f"the popularity in {rows.origin} is below 0, or never above it. Give counts of interactions.")


def describe(session: Session, origin: str, measures: Sequence[Measure]) -> list[str]:
    """Make the table described from the view listed: the shown items, and what the catalogue says of them.

    Returns the notes.
    """
    engine = session.engine
    engine.table("described", session.sql("described", cutoff=session.package.macros.deepest_cutoff(measures)))
    [(unknown, items, example)] = engine.execute(
        "select count_if(catalogue_id is null), count(*), min(item_id) filter (catalogue_id is null) "
        "from (select distinct item_id, catalogue_id from described)"
    )
    if items and unknown == items:
        raise InputError(
            f"no item of {origin} is in the catalogue: it has '{example}', and the catalogue "
            f"'{engine.value('select min(item_id) from catalogue')}'. Check that they spell their ids alike."
        )
    return [f"items that the catalogue lacks: {unknown:,} of {items:,}, such as '{example}'."] if unknown else []
