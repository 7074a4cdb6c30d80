"""How far the order of equal scores decides a run's figures."""

import logging
from collections.abc import Mapping, Sequence

from rankwh.offline.labels import Labels
from rankwh.offline.loading import Session
from rankwh.package.measures import Measure
from rankwh.results.errors import count_of

log = logging.getLogger(__name__)

_VISIBLE = 0.00005  # Figures print with four decimals.
_WIDE = 0.05


def tie_notes(
    session: Session,
    run: str,
    measures: Sequence[Measure],
    means: Mapping[str, float],
    labels: Labels,
    may_repeat: bool,
) -> list[str]:
    """Score the queries that have ties again, with the better of the tied items first, and then last."""
    engine, queries = session.engine, labels.scored.queries
    if not measures or not engine.execute(
        "select 1 from items where last_tied > first_tied and grade is not null limit 1"
    ):
        return []
    engine.table("reordered", session.sql("reordered", may_repeat=may_repeat))
    engine.view("rescored", session.package.macros.score("reordered", ["tie_order", "query_id"], measures))
    sums = {
        order: totals
        for order, _, *totals in engine.execute(
            session.sql("sums", scores="rescored", measures=measures, by="tie_order", is_weighted=labels.is_weighted)
        )
    }
    ranges = {}
    for nth, measure in enumerate(measures if sums else []):
        ends = [means[measure.name] + (totals[nth] - sums["by id"][nth]) / queries for totals in sums.values()]
        if max(ends) - min(ends) >= _VISIBLE:
            ranges[measure.name] = max(min(ends), 0), max(ends)
    if not ranges:
        return []
    if any(high - low > _WIDE * high for low, high in ranges.values()):
        tied = count_of(engine.value("select count(distinct query_id) from reordered"), "list")
        log.warning("the order of equal scores, in %s, decides much of the figures of %s. Check its scores.", tied, run)
    spans = "; ".join(f"{name} from {low:.4f} to {high:.4f}" for name, (low, high) in ranges.items())
    return [f"tied scores are ordered by id. Other orders give {spans}."]
