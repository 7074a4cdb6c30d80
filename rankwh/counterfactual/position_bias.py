"""`rankwh bias`: how much each position is looked at, from the source that [bias] names."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from rankwh.counterfactual.curves import CLICKS_PER_KNOT, Curve, Pairs, arrays
from rankwh.counterfactual.history import History, open_history, select
from rankwh.engines.duck import literal
from rankwh.package.days import Day
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Rows
from rankwh.settings import Config

SHUFFLE = (
    "Show 1% to 5% of requests their usual items in random order, log them as a model of their own, "
    'and name it under [bias], as shuffled = "random".'
)
NO_CURVE = (
    "the settings give no curve of position bias, and click rate by position is not one: the best items are on top.\n"
    f"{SHUFFLE}\nIf two fixed rankers served the same queries, write harvest = true there instead. "
    "If you know the curve, write curve = [1, 0.6, …] or exponent = 0.5."
)
# A ranker counts as fixed if, when it shows an item again for the same query, it keeps the position in at least the
# share _FIXED of the cases. It is judged only if it has _REPEATS such cases.
_FIXED, _REPEATS = 0.9, 100
# That test reads a sample of about this many of the ranker's impressions.
_SAMPLE = 500_000
# The share of the impressions that may lie at positions of which a curve knows nothing.
_STRAY = 0.01
# A curve is refused if an interval reaches further than this factor. A shuffle has no hidden bias, so it may be vaguer.
_WIDEST_SHUFFLED, _WIDEST_HARVESTED = 10, 2
# A shuffle is refused if items keep to their usual positions with this correlation, and by this many standard errors.
_UNSHUFFLED, _UNSHUFFLED_ERRORS = 0.1, 4


def bias(date: Day, to: Day | None = None, *, where: str | None = None, config: Config = "rankwh.toml") -> Rows:
    """Each position's propensity, which is 1 at the top, with its 95% interval.

    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    with open_history(select(date, to, where, config)) as history:
        if not (curve := find_curve(history)):
            raise InputError(NO_CURVE)
    rows = [
        {"position": position, "propensity": value, "ci_low": value / margin, "ci_high": value * margin}
        for position, (value, margin) in enumerate(
            zip(curve.propensities.tolist(), curve.margins.tolist(), strict=True), start=1
        )
    ]
    return Rows(rows, notes=history.notes)


def find_curve(history: History) -> Curve | None:
    """The curve that the settings ask for, if they do. Where it came from is added to the history's notes."""
    source = history.settings.bias
    if (source.shuffled or source.harvest) and history.top > 1:
        raise InputError(
            f"no list of {history.span} fills position 1, and a measured curve is relative to it. The first position "
            f"that is logged is {history.top}.\nUnder [impressions.columns], subtract {history.top - 1} from position, "
            "and build the days again. Or state a curve or an exponent under [bias]."
        )
    if source.shuffled:
        return _shuffled(history, history.model(source.shuffled, "shuffled under [bias]"))
    if source.harvest:
        return _harvested(history)
    if source.exponent is None and source.curve is None:
        return None
    history.notes.append("The curve is the one that the settings state, and is taken as exact.")
    return Curve.stated(source.curve) if source.curve else Curve.power(source.exponent or 0, history.depth)


def covering(history: History, curve: Curve, models: list[str]) -> Curve:
    """Extend the curve to the last position. It must already cover nearly all of these models' impressions."""
    positions, impressions, _ = arrays(history.engine, history.sql("positions", models=models))
    if (share := impressions[positions > len(curve)].sum() / impressions.sum()) > _STRAY:
        raise InputError(
            f"the curve ends at position {len(curve):,}, but {share:.0%} of the impressions lie below it, down to "
            f"position {positions[-1]:,}.\nShuffle whole lists, or state a longer curve or an exponent under [bias]."
        )
    return curve.extended(history.depth)


def _shuffled(history: History, model: str) -> Curve:
    """Fit a curve to shuffled lists. Only lists of equal length are compared, as short ones may hold other items."""
    [(correlation, freedom)] = history.engine.execute(history.sql("unshuffled", model=model))
    if correlation and correlation > max(_UNSHUFFLED, _UNSHUFFLED_ERRORS / freedom**0.5):
        raise InputError(
            f"the model '{model}' does not shuffle whole lists: its items are clicked near their usual positions "
            f"(correlation {correlation:.2f}), so their appeal would be mistaken for bias.\nShuffle every position, "
            "pinned ones too; or take the curve from another source under [bias]."
        )
    if has_gaps := history.has_gaps([model]):
        history.read_lists()
    engine = history.engine
    engine.table("cells", history.sql("shuffled_cells", model=model, has_gaps=has_gaps))
    pairs = Pairs.of_cells(engine, history.package)
    positions, *_ = arrays(engine, history.sql("positions", models=[model]))
    lists = engine.value(f"select count(*) from requests where model = {literal(model)} and shown > 0")
    evidence = f"{count_of(int(pairs.clicks.sum()), 'click')} on {count_of(lists, 'shuffled list')}"
    if pairs.clicks.sum() >= CLICKS_PER_KNOT and pairs.positions[0] == 1 and 0 < pairs.clicks[0] < pairs.clicks.sum():
        knots = pairs.knots(CLICKS_PER_KNOT)
        curve = pairs.fit(knots, positions[-1])
        if curve.margins.max() <= _WIDEST_SHUFFLED:
            history.notes.append(f"The curve is from {evidence} of the model {model}.{_smoothing(pairs, knots)}")
            return curve
    raise InputError(
        f"{evidence} of the model '{model}' cannot give a curve. It takes {CLICKS_PER_KNOT} clicks at the least, from "
        "many users, at the top position and below it.\nAdd days, or shuffle more of the traffic."
    )


def _harvested(history: History) -> Curve:
    """An item's clicks are compared between the rankers that place it differently for the same query on one day."""
    history.read_lists()
    engine = history.engine
    engine.view("placements", history.sql("placements"))
    with engine.joins_as_written():
        models = _fixed_rankers(history)
        engine.table("cells", history.sql("harvested_cells", models=models))
    pairs = Pairs.of_cells(engine, history.package)
    depth = _linked_depth(history, pairs, models)
    least = CLICKS_PER_KNOT
    while (curve := pairs.fit(knots := pairs.knots(least), depth)).margins.max() > _WIDEST_HARVESTED:
        if len(knots) == 2:
            raise InputError(
                f"the rankers move too few clicked items to give a curve: position {curve.margins.argmax() + 1} "
                f"is known only within a factor of {curve.margins.max():.1f}.\nAdd days, or run a shuffle. {SHUFFLE}"
            )
        least *= 2
    history.notes.append(
        f"The curve is harvested from {count_of(int(pairs.clicks.sum()), 'click')} on items that {listed(models)} "
        f"placed differently. It holds if users were split between those at random.{_smoothing(pairs, knots)}"
    )
    return curve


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
    linked = np.array([1])
    if len(pairs.positions) and pairs.positions[0] == 1:
        _, groups = connected_components(pairs.wins[0] > 0, connection="strong")
        linked = pairs.positions[groups == groups[0]]
    positions, impressions, _ = arrays(history.engine, history.sql("positions", models=models, in_steps=True))
    is_apart = ~np.isin(positions, linked)
    if len(linked) < 2 or impressions[is_apart].sum() > _STRAY * impressions.sum():
        raise InputError(
            f"the curve cannot be harvested: {listed(models)} move no clicked items between the top and these "
            f"positions: {listed(positions[is_apart], most=10) or 'any other'}.\nAdd days, or run a shuffle. {SHUFFLE}"
        )
    return int(linked[-1])


def _smoothing(pairs: Pairs, knots: np.ndarray) -> str:
    if len(knots) == len(pairs.positions):
        return ""
    return f" Where clicks are few it is drawn smoothly, through {len(knots)} positions in all."
