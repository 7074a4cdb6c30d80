"""A measured curve holds where it was measured. This compares the lists that give it with those that it is used on."""

from dataclasses import dataclass

from rankwh.counterfactual.history import History
from rankwh.engines.duck import literal
from rankwh.results.errors import listed
from rankwh.results.rows import Row
from rankwh.selection.selection import NO_VALUE

# One side lacks a segment if its traffic would give it this many users there, and it has under this share of them.
_EXPECTED, _SHARE = 10, 0.02
# A curve is refused for lists of which this share lies in segments that it lacks. Lengths differ even on one page.
_STRAY, _STRAY_LENGTHS = 0.01, 0.5


@dataclass(frozen=True)
class Segments:
    shared: str  # SQL for the sources' lists that are like those to be judged
    foreign: str  # words for the lists to be judged that the curve knows nothing of, if there are any


def compare_segments(history: History, sources: list[str], needed: int) -> Segments:
    """Read `sampled`. A segment gives a curve if `needed` of the sources serve it."""
    names = {f"dimension_{nth}": name for nth, name in enumerate(history.selection.dimensions, start=1)}
    facets = [column for column, name in names.items() if name.lower() != "query"] + ["query is null", "length"]
    rows = history.engine.rows(history.sql("segments", facets=facets, sources=sources, needed=needed))
    tests, foreign = ["true"], ""
    for facet in facets:
        own = [row for row in rows if row["facet"] == facet]
        if facet != "length" and (spare := _lacked(own, by="judged", of="sources")):
            values = ", ".join(literal(row["value"]) for row in spare)
            tests.append(f"coalesce(({facet})::text, '{NO_VALUE}') not in ({values})")
        lacked = _lacked(own, by="sources", of="judged")
        share = sum(row["judged"] for row in lacked) / (sum(row["judged"] for row in own) or 1)
        if not foreign and share > (_STRAY_LENGTHS if facet == "length" else _STRAY):
            foreign = f"{_described(names.get(facet, facet), [row['value'] for row in lacked])} ({share:.0%} of all)"
    return Segments("true" if foreign else " and ".join(tests), foreign)


def _lacked(rows: list[Row], by: str, of: str) -> list[Row]:
    rate = sum(row[by] for row in rows) / (sum(row[of] for row in rows) or 1)
    return [row for row in rows if rate * row[of] >= _EXPECTED and row[by] < _SHARE * rate * row[of]]


def _described(facet: str, values: list[str]) -> str:
    if facet == "query is null":
        return f"the lists {'without' if values == ['true'] else 'with'} a query"
    return f"the lists whose {facet} is {listed(values if facet == 'length' else map(literal, values))}"
