"""`rankwh bias`: how much each position is looked at, from the source that [bias] names."""

from rankwh.counterfactual.curves import STRAY, Curve, arrays
from rankwh.counterfactual.harvests import SHUFFLE, harvested_curve
from rankwh.counterfactual.history import History, open_history, select
from rankwh.counterfactual.shuffles import shuffled_curve
from rankwh.package.days import Day
from rankwh.results.errors import InputError
from rankwh.results.rows import Rows
from rankwh.settings import Config

_REMEDY = (
    f"{SHUFFLE}\nIf two fixed rankers served the same queries, write harvest = true there instead. "
    "If you know the curve, write curve = [1, 0.6, …] or exponent = 0.5."
)


def bias(
    date: Day,
    to: Day | None = None,
    *,
    where: str | None = None,
    surface: str | None = None,
    config: Config = "rankwh.toml",
) -> Rows:
    """Each position's propensity, which is 1 at the top, with its 95% interval.

    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    with open_history(select(date, to, where, surface, None, config)) as history:
        if not (curve := find_curve(history)):
            raise no_curve(history)
    rows = [
        {"position": position, "propensity": value, "ci_low": value / margin, "ci_high": value * margin}
        for position, (value, margin) in enumerate(
            zip(curve.propensities.tolist(), curve.margins.tolist(), strict=True), start=1
        )
    ]
    return Rows(rows, notes=history.notes)


def find_curve(history: History, models: list[str] | None = None) -> Curve | None:
    """The curve that the settings ask for, if they do, for these models' lists. Its source is added to the notes."""
    source = history.settings.bias
    if _shuffles_elsewhere(history):
        history.notes.append(f"The model {source.shuffled} shuffles other surfaces, so this one has no curve.")
        return None
    if (source.shuffled or source.harvest) and history.top > 1:
        raise InputError(
            f"no list of {history.span} fills position 1, and a measured curve is relative to it. The first position "
            f"that is logged is {history.top}.\nUnder [impressions.columns], subtract {history.top - 1} from position, "
            "and build the days again. Or state a curve or an exponent under [bias]."
        )
    if source.shuffled or source.harvest:
        return _measured(history, models or history.models)
    if source.exponent is None and source.curve is None:
        return None
    history.notes.append("The curve is the one that the settings state, and is taken as exact.")
    return Curve.stated(source.curve) if source.curve else Curve.power(source.exponent or 0, history.depth)


def no_curve(history: History) -> InputError:
    """For a command that cannot do without one."""
    where = f" for the surface '{history.selection.surface}'" if history.selection.surface else ""
    return InputError(
        f"the settings give no curve of position bias{where}, and click rate by position is not one: the best items "
        f"are on top.\n{_REMEDY}"
    )


def _shuffles_elsewhere(history: History) -> bool:
    """A surface takes [bias] from the top level, whose shuffled model may serve only other surfaces."""
    selection, shuffled = history.selection, history.settings.bias.shuffled
    if selection.surface is None or shuffled is None:
        return False
    surfaces = [name for name, models in selection.served.items() if shuffled in models]
    return bool(surfaces) and selection.surface not in surfaces


def _measured(history: History, models: list[str]) -> Curve:
    if shuffled := history.settings.bias.shuffled:
        curve = shuffled_curve(history, history.model(shuffled, "shuffled under [bias]"), models)
    else:
        curve = harvested_curve(history, models)
    if curve.foreign:
        history.notes.append(f"It was not measured on {curve.foreign}, and may not hold there.")
    if history.pins:
        history.notes.append(
            f"It is relative to position {history.first}, and drawn smoothly through any that is always pinned."
        )
    return curve


def covering(history: History, curve: Curve, models: list[str]) -> Curve:
    """Extend the curve to the last position. It must already cover nearly all of these models' impressions."""
    if curve.foreign:
        raise InputError(
            f"the curve was not measured on {curve.foreign}, and people may look at those in another way.\n"
            "Leave them out with --where or --model, or shuffle some of them too. If they are laid out like the rest, "
            "state the curve that `rankwh bias` gives under [bias], as curve = [1, 0.6, …]."
        )
    positions, impressions, _ = arrays(history.engine, history.sql("positions", models=models))
    if (share := impressions[positions > len(curve)].sum() / impressions.sum()) > STRAY:
        raise InputError(
            f"the curve ends at position {len(curve):,}, but {share:.0%} of the impressions lie below it, down to "
            f"position {positions[-1]:,}.\nShuffle whole lists, or state a longer curve or an exponent under [bias]."
        )
    return curve.extended(history.depth)
