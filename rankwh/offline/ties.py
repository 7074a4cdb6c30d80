"""How far the order of equal scores decides a run's figures."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rankwh.offline.labels import Labels
from rankwh.offline.loading import Session
from rankwh.package.measures import Measure
from rankwh.results.errors import count_of

log = logging.getLogger(__name__)

_VISIBLE = 0.00005  # Figures print with four decimals.
_WIDE = 0.05


@dataclass(frozen=True)
class Ties:
    lists: int
    shifts: Mapping[str, tuple[float, float]]  # of each measure's mean, by the worst order and by the best

    def note(self, run: str, means: Mapping[str, float]) -> str:
        ranges = {name: (max(means[name] + down, 0), means[name] + up) for name, (down, up) in self.shifts.items()}
        if any(high - low > _WIDE * high for low, high in ranges.values()):
            warning = "the order of equal scores, in %s, decides much of the figures of %s. Check its scores."
            log.warning(warning, count_of(self.lists, "list"), run)
        spans = "; ".join(f"{name} from {low:.4f} to {high:.4f}" for name, (low, high) in ranges.items())
        return f"{run}: tied scores are ordered by id. Other orders give {spans}."


def find_ties(session: Session, measures: Sequence[Measure], labels: Labels, may_repeat: bool) -> Ties | None:
    """Score the queries that have ties again, with the better of the tied items first, and then last."""
    engine = session.engine
    if not engine.execute("select 1 from items where last_tied > first_tied and grade is not null limit 1"):
        return None
    engine.table("reordered", session.sql("reordered", may_repeat=may_repeat))
    scores = f"({session.package.macros.score('reordered', ['tie_order', 'query_id'], measures)})"
    sql = session.sql("sums", scores=scores, measures=measures, by="tie_order", is_weighted=labels.is_weighted)
    sums = {order: totals for order, _, *totals in engine.execute(sql)}
    shifts = {}
    for nth, measure in enumerate(measures if sums else []):
        ends = [(totals[nth] - sums["by id"][nth]) / labels.scored.queries for totals in sums.values()]
        if max(ends) - min(ends) >= _VISIBLE:
            shifts[measure.name] = min(ends), max(ends)
    return Ties(engine.value("select count(distinct query_id) from reordered"), shifts) if shifts else None
