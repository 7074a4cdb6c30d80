"""What `replay` and `opportunities` take to be true of clicks: a curve or a range of them, and how well that held."""

from dataclasses import dataclass
from typing import Self

from rankwh.counterfactual.checks import Check, check_clicks
from rankwh.counterfactual.curves import Curve, arrays
from rankwh.counterfactual.history import History
from rankwh.counterfactual.plausible import Plausible
from rankwh.counterfactual.position_bias import covering, find_curve


@dataclass(frozen=True)
class ClickModel:
    curve: Curve  # if none is known, the steepest of the plausible ones
    plausible: Plausible | None
    check: Check

    @classmethod
    def of(cls, history: History, models: list[str]) -> Self:
        """For these models' lists. How it was found is added to the history's notes."""
        shuffled, plausible = history.settings.bias.shuffled, None
        if curve := find_curve(history, models):
            curve = covering(history, curve, models)
        else:
            places, shown, clicks = arrays(history.engine, history.sql("positions", models=models, in_steps=True))
            plausible = Plausible.of_click_rates(places, shown, clicks, history.depth)
            curve = plausible.steepest
            history.notes.append(
                "[bias] gives no curve, so each interval spans the curves that fall at each position by anything from "
                f"almost nothing to as much as the click rate, or a power of -{plausible.exponent}, does. "
                "`rankwh bias` says how to get a curve."
            )
        if not len(curve.jackknife):
            history.sample(models)
        check = check_clicks(history.engine, history.package, curve, bool(shuffled))
        history.notes.append(check.note)
        for spent in ("sampled", "noticed", "matched"):
            history.engine.drop(spent)
        return cls(curve, plausible, check)
