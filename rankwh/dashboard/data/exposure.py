"""Where attention goes: clicks by position, position bias, and how evenly the catalogue is shown."""

import numpy as np

from rankwh.counterfactual.history import open_history
from rankwh.counterfactual.position_bias import find_curve
from rankwh.dashboard.data.lines import Line, Lines
from rankwh.dashboard.scope import Part, Scope
from rankwh.results.errors import InputError
from rankwh.results.rows import Row
from rankwh.selection.statuses import SOUND

_TOP, _DEEPEST = 3, 50
# A rate over fewer impressions than this is mostly noise, and so is a model's spread over fewer than the second.
_FEW_AT_A_POSITION, FEW_IMPRESSIONS = 30, 1_000
# Models are cut to equal volume by whole requests, so their samples differ a little.
_EQUAL_VOLUME = 0.9
_NO_CURVE = "To measure it, shuffle a few lists and name their model under [bias] in the settings."
_SHARES = [0.0, 0.01, 0.02, *(nth / 20 for nth in range(1, 21))]


def positions(scope: Scope) -> Part:
    try:
        found = scope.rows("positions", "daily_positions", deepest=_DEEPEST)
    except InputError as error:
        return {"lacking": str(error)}
    rows = [row for row in found if row["model"] in scope.drawn]
    if not any(row["click_rate"] for row in rows):
        return {"lacking": f"Nothing in the first {_DEEPEST} positions was clicked, or the logs have no clicks."}
    tops = {row["model"]: row for row in rows if row["position"] <= _TOP}
    enough = {(row["model"], row["position"]): row for row in rows if row["impressions"] >= _FEW_AT_A_POSITION}
    x = range(1, max((position for _, position in enough), default=0) + 1)

    def line(model: str) -> Line:
        own = [enough.get((model, position), {}) for position in x]
        return Line(model, [row.get("click_rate") for row in own], volumes=[row.get("impressions") for row in own])

    models = [model for model in scope.drawn if model in tops]
    return {
        "rows": rows,
        "top": _TOP,
        "least": _FEW_AT_A_POSITION,
        "is_cut": len(enough) < len(rows),
        "values": Lines(x, [line(model) for model in models]) if enough else None,
        "models": {model: tops[model] for model in models},
    }


def position_bias(scope: Scope) -> Part:
    settings, span = scope.period.settings, scope.period.span
    if not settings.bias.model_dump(exclude_defaults=True):
        return {"lacking": _NO_CURVE}
    if settings.bias.harvest and not scope.is_report:
        return {"lacking": f"Harvesting it is slow. See the report, or run `rankwh bias {span.options}`."}
    return scope.remember(("bias", span), lambda: _position_bias(scope))


def _position_bias(scope: Scope) -> Part:
    try:
        with open_history(scope.period.asked_for(scope.period.span, SOUND)) as history:
            curve = find_curve(history)
    except InputError as error:
        return {"lacking": str(error)}
    if not curve:
        return {"lacking": _NO_CURVE}
    values, margins = curve.propensities[:_DEEPEST], curve.margins[:_DEEPEST]
    line = Line("looked at", values.tolist(), (values / margins).tolist(), (values * margins).tolist())
    return {"values": Lines(range(1, len(values) + 1), [line]), "notes": history.notes}


def exposure(scope: Scope) -> Part:
    if scope.period.where:
        return {"lacking": "Exposure is measured over all of a day's requests, so a report on some of them has none."}
    tables, days = ("daily_exposure", "daily_item_exposure"), [scope.day]
    figures = {row["model"]: row for row in scope.rows("exposure", *tables, days=days)}
    if not (models := {model: figures[model] for model in scope.drawn if model in figures}):
        return {"lacking": f"No item was shown on {scope.day}."}
    volume = max(row["sampled_impressions"] for row in figures.values())
    for row in models.values():
        row["is_enough"] = row["sampled_impressions"] >= max(FEW_IMPRESSIONS, _EQUAL_VOLUME * volume)
    points = scope.rows("exposure_curve", *tables, days=days)
    lines = [_curve(model, points) for model, row in models.items() if row["is_enough"]]
    return {
        "values": Lines(_SHARES, lines) if lines else None,
        "models": models,
        "volume": volume,
        "sampled": volume / max(row["impressions"] for row in figures.values()),
        "least": FEW_IMPRESSIONS,
    }


def _curve(model: str, points: list[Row]) -> Line:
    x, y = (
        [0, *(row[name] for row in points if row["model"] == model)] for name in ("catalogue_share", "impression_share")
    )
    return Line(model, np.interp(_SHARES, x, y).tolist())
