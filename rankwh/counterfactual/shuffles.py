"""A curve from a model that shows its lists in random order."""

from dataclasses import replace

from rankwh.counterfactual.curves import CLICKS_PER_KNOT, Curve, Pairs
from rankwh.counterfactual.history import History
from rankwh.counterfactual.segments import compare_segments
from rankwh.results.errors import InputError, count_of, listed

# A curve is refused if an interval reaches further than this factor. A shuffle has no hidden bias, so it may be vague.
_WIDEST = 10
# Items keep to their places if they do so this much more than by chance, and by this many standard errors.
_UNSHUFFLED, _ERRORS = 0.1, 4
# The search for pinned slots reads about this many shuffled lists.
_SAMPLE = 20_000


def shuffled_curve(history: History, model: str, models: list[str]) -> Curve:
    """The curve for these models' lists. Lists are compared at equal length, as short ones may hold other items."""
    engine = history.engine
    history.sample(models, [model])
    segments = compare_segments(history, [model], needed=1)
    engine.execute(f"delete from sampled_rows where is_shuffled and not ({segments.shared})")
    _pin_steady_slots(history, model)
    [(correlation, freedom)] = engine.execute(history.sql("unshuffled"))
    if correlation and correlation > max(_UNSHUFFLED, _ERRORS / freedom**0.5):
        raise _unshuffled(model, f"its items are clicked near their usual positions (correlation {correlation:.2f})")
    if has_gaps := history.has_gaps([model]):
        history.read_items()
        history.fill("filled", "filled")
    engine.table("cells", history.sql("shuffled_cells", has_gaps=has_gaps))
    pairs = Pairs.of_cells(engine, history.package)
    [(lists, longest)] = engine.execute("select count(*), max(shown) from sampled where is_shuffled")
    evidence = f"{count_of(int(pairs.clicks.sum()), 'click')} on {count_of(lists, 'shuffled list')}"
    clicks = pairs.clicks.sum()
    if clicks >= CLICKS_PER_KNOT and pairs.positions[0] == history.first and 0 < pairs.clicks[0] < clicks:
        knots = pairs.knots(CLICKS_PER_KNOT)
        curve = pairs.fit(knots, engine.value("select max(position) from filled") if has_gaps else longest)
        if curve.margins.max() <= _WIDEST:
            history.notes.append(f"The curve is from {evidence} of the model {model}.{pairs.smoothing(knots)}")
            return replace(curve, foreign=segments.foreign)
    raise InputError(
        f"{evidence} of the model '{model}' cannot give a curve. It takes {CLICKS_PER_KNOT} clicks at the least, from "
        "many users, at the top position and below it.\nAdd days, or shuffle more of the traffic."
    )


def _pin_steady_slots(history: History, model: str) -> None:
    """A slot whose items come back to it, list after list, is not the ranker's to fill."""
    days = [day for day in history.some_days([model]) if history.selection.warehouse.has("shown_items", day)]
    if not days:
        return
    with history.during(days, with_items=True), history.engine.joins_as_written():
        slots = history.engine.rows(history.sql("steady_slots", sample=_SAMPLE, errors=_ERRORS))
    # Beside a pinned slot the others have fewer items to share, so they seem a little steady too.
    least = max([_UNSHUFFLED, *(row["steadiness"] / 2 for row in slots if row["is_clear"])])
    if not (steady := [row["position"] for row in slots if row["is_clear"] and row["steadiness"] > least]):
        return
    where = f"position{'s' * (len(steady) > 1)} {listed(steady, most=10)}"
    if 2 * len(steady) >= len(slots):
        raise _unshuffled(model, f"its items keep to {where}")
    history.pin(steady)
    history.engine.execute(f"delete from noticed where {history.pins[-1]}")
    history.notes.append(
        f"Pinned: {where}, whose items stay there in the shuffled lists too. If only some of them are pinned, say "
        "which with pinned under [bias]."
    )


def _unshuffled(model: str, sign: str) -> InputError:
    return InputError(
        f"the model '{model}' does not shuffle whole lists: {sign}, so their appeal would be mistaken for bias.\n"
        "Shuffle every position; or name the slots that the ranker does not fill under [bias], as "
        'pinned = "position = 3"; or take the curve from another source there.'
    )
