"""A curve from the items that fixed rankers place differently."""

from dataclasses import replace

import numpy as np

from rankwh.counterfactual.curves import CLICKS_PER_KNOT, STRAY, Curve, Pairs, arrays
from rankwh.counterfactual.history import History
from rankwh.counterfactual.segments import compare_segments
from rankwh.results.errors import InputError, count_of, listed

SHUFFLE = (
    "Show 1% to 5% of requests their usual items in random order, log them as a model of their own, "
    'and name it under [bias], as shuffled = "random".'
)
# A ranker counts as fixed if, when it shows an item again for the same query, it keeps the position in at least the
# share _FIXED of the cases. It is judged only if it has _REPEATS such cases.
_FIXED, _REPEATS = 0.9, 100
# That test reads a sample of about this many of the ranker's impressions.
_SAMPLE = 500_000
# A curve is refused if an interval reaches further than this factor.
_WIDEST = 2


def harvested_curve(history: History, judged: list[str]) -> Curve:
    """An item's clicks are compared between the rankers that place it differently for the same query on one day."""
    history.read_lists()
    engine = history.engine
    engine.view("placements", history.sql("placements"))
    with engine.joins_as_written():
        models = _fixed_rankers(history)
        history.sample(judged, models)
        segments = compare_segments(history, models, needed=2)
        engine.table("cells", history.sql("harvested_cells", models=models, shared=segments.shared))
    pairs = Pairs.of_cells(engine, history.package)
    depth = _linked_depth(history, pairs, models)
    least = CLICKS_PER_KNOT
    while (curve := pairs.fit(knots := pairs.knots(least), depth)).margins.max() > _WIDEST:
        if len(knots) == 2:
            raise InputError(
                f"the rankers move too few clicked items to give a curve: position {curve.margins.argmax() + 1} "
                f"is known only within a factor of {curve.margins.max():.1f}.\nAdd days, or run a shuffle. {SHUFFLE}"
            )
        least *= 2
    history.notes.append(
        f"The curve is harvested from {count_of(int(pairs.clicks.sum()), 'click')} on items that {listed(models)} "
        f"placed differently. It holds if users were split between those at random.{pairs.smoothing(knots)}"
    )
    return replace(curve, foreign=segments.foreign)


def _fixed_rankers(history: History) -> list[str]:
    """The models to harvest from. A personalised one is refused, as its skill would be mistaken for bias."""
    models = history.engine.rows(history.sql("steadiness", sample=_SAMPLE))
    rows = [row for row in models if row["repeats"] >= _REPEATS]
    for row in rows:
        if (share := row["in_place"] / row["repeats"]) < _FIXED:
            raise InputError(
                f"the curve cannot be harvested, as the model '{row['model']}' is personalised or not fixed: for one "
                f"query on one day, it repeats an item's position {share:.0%} of the time, and {_FIXED:.0%} is needed."
                f"\n{SHUFFLE}"
            )
    if len(rows) < 2:
        found = f"only '{rows[0]['model']}' does" if rows else "none does"
        raise InputError(
            "harvesting needs two fixed rankers that each serve the same queries to many users on one day, "
            f"and {found}.\n{SHUFFLE}"
        )
    return [row["model"] for row in rows]


def _linked_depth(history: History, pairs: Pairs, models: list[str]) -> int:
    """The last position that is linked to the top by a chain of items that were clicked at two positions.

    Only linked positions can be compared with the top, so they must hold nearly all the impressions.
    """
    from scipy.sparse.csgraph import connected_components  # It is slow to load, and few need it.

    linked = np.array([history.first])
    if len(pairs.positions) and pairs.positions[0] == linked[0]:
        _, groups = connected_components(pairs.wins[0] > 0, connection="strong")
        linked = pairs.positions[groups == groups[0]]
    positions, impressions, _ = arrays(history.engine, history.sql("positions", models=models, in_steps=True))
    is_apart = ~np.isin(positions, linked)
    if len(linked) < 2 or impressions[is_apart].sum() > STRAY * impressions.sum():
        raise InputError(
            f"the curve cannot be harvested: {listed(models)} move no clicked items between the top and these "
            f"positions: {listed(positions[is_apart], most=10) or 'any other'}.\nAdd days, or run a shuffle. {SHUFFLE}"
        )
    return int(linked[-1])
