"""The metrics that arms are compared on: the daily measures, figures per user, and those of them that decide."""

from dataclasses import dataclass, replace

from rankwh.decisions.window import Window
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, listed
from rankwh.selection.selection import Selection

REQUESTS, CLICKS, PURCHASES, REVENUE = (f"{name}_per_user" for name in ("requests", "clicks", "purchases", "revenue"))
CAPPED_REVENUE = f"capped_{REVENUE}"


@dataclass(frozen=True)
class Metric:
    """SQL over a row of recommendation_metrics. With no denominator, it is a figure per user."""

    name: str
    numerator: str
    denominator: str | None = None
    lower_is_better: bool = False
    reads_items: bool = False  # the numerator reads rankwh_dcg, which cells.sql then takes from request_items


@dataclass(frozen=True)
class Roles:
    """The names of the rows that a verdict reads, as far as they depend on the settings."""

    ndcg: str
    gain: str  # DCG per user
    retention: str
    chosen: tuple[str, ...] = ()  # the team's own deciding metrics


def of_measure(selection: Selection, measure: Measure) -> Metric:
    fraction = selection.package.macros.fraction(measure)
    return Metric(measure.name, fraction["numerator"], fraction["denominator"], measure.lower_is_better)


def choose(selection: Selection, window: Window) -> tuple[list[Metric], Roles]:
    """All metrics but retention, which is summed apart."""
    totals = {REQUESTS: "1", CLICKS: "clicks", PURCHASES: "purchases", REVENUE: "revenue"}
    gain, retention = _gain(selection), f"retention@{window.length}"
    redefined = selection.redefined(selection.days)
    metrics = {each.name: of_measure(selection, each) for each in selection.measures if each.name not in redefined}
    metrics |= {name: Metric(name, column) for name, column in totals.items()} | {gain.name: gain}

    chosen = []
    for text in selection.settings.experiment.decide or []:
        name = text.strip().lower()
        if name in ("retention", retention):
            name = retention
        elif name not in (*totals, gain.name):
            metric = _named(selection, text.strip(), [*metrics, retention])
            name, metrics[metric.name] = metric.name, metric
        chosen.append(name)
    return list(metrics.values()), Roles(selection.ndcg, gain.name, retention, tuple(dict.fromkeys(chosen)))


def _gain(selection: Selection) -> Metric:
    """DCG at k per user, whatever the measures. It has no value if some day lacks both it and its items."""
    name = f"dcg@{selection.settings.k}"
    if name in [each.name for each in selection.measures] and not selection.lacking("metric", [name], selection.days):
        return _per_user(of_measure(selection, selection.measure(name)))
    if all(selection.warehouse.has("request_items", day) for day in selection.days):
        dcg = "case when ndcg is not null then coalesce(rankwh_dcg, 0) end"
        return Metric(f"{name}_per_user", dcg, reads_items=True)
    return Metric(f"{name}_per_user", "null")


def _per_user(metric: Metric) -> Metric:
    return Metric(f"{metric.name}_per_user", metric.numerator, None, metric.lower_is_better)


def _named(selection: Selection, text: str, choices: list[str]) -> Metric:
    """A daily measure or, with `_per_user` after its name, its numerator per user."""
    measures = {each.name: each for each in selection.measures}
    base = text if text in measures else text.removesuffix("_per_user")
    try:
        measure = measures.get(base) or selection.measure(base)
    except InputError:
        raise InputError(
            f"decide under [experiment] names '{text}', which is not among the metrics: {listed(choices, most=200)}.\n"
            "Correct the name or, for a new metric, add it to the settings and rebuild the days with `rankwh metrics`."
        ) from None
    selection.require("metric", [measure.name], selection.days)
    metric = of_measure(selection, measure)
    if base == text:
        return metric
    # A team's expression is null where it does not apply, and such a user still counts.
    return _per_user(
        replace(metric, numerator=f"coalesce({metric.numerator}, 0)") if measure.family == "team" else metric
    )
