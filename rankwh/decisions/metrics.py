"""The metrics that arms are compared on: the daily measures, figures per user, and those of them that decide."""

from dataclasses import dataclass, replace
from datetime import date

from rankwh.decisions.window import Window
from rankwh.package.measures import Measure, daily_measures
from rankwh.results.errors import InputError, listed
from rankwh.selection.devices import before_people
from rankwh.selection.selection import Selection

REQUESTS, CLICKS, PURCHASES, REVENUE = (f"{name}_per_user" for name in ("requests", "clicks", "purchases", "revenue"))
TOTAL_PURCHASES, TOTAL_REVENUE = f"total_{PURCHASES}", f"total_{REVENUE}"
# The first of these that the logs give decides.
SPENDING = (TOTAL_REVENUE, REVENUE, TOTAL_PURCHASES, PURCHASES)
CAPPED = {name: f"capped_{name}" for name in (TOTAL_REVENUE, REVENUE)}


@dataclass(frozen=True)
class Metric:
    """SQL over a row of recommendation_metrics. With no denominator, it is a figure per user."""

    name: str
    numerator: str
    denominator: str | None = None
    lower_is_better: bool = False
    is_judged: bool = False  # it rests on the judgments of a sample of queries
    table: str | None = None  # from which the macro with_what_metrics_read adds the columns that it reads
    lacking: tuple[date, ...] = ()  # the days that were built without it


@dataclass(frozen=True)
class Roles:
    """The names of the rows that a verdict reads, as far as they depend on the settings."""

    ndcg: str
    gain: str  # DCG per user
    retention: str
    chosen: tuple[str, ...] = ()  # the team's own deciding metrics


def of_measure(selection: Selection, measure: Measure) -> Metric:
    fraction = selection.package.macros.fraction(measure)
    return Metric(
        measure.name, fraction["numerator"], fraction["denominator"], measure.lower_is_better, measure.is_judged
    )


def choose(selection: Selection, window: Window) -> tuple[list[Metric], Roles]:
    """All metrics but retention, which is summed apart."""
    columns = {REQUESTS: "1", CLICKS: "clicks", PURCHASES: "purchases", REVENUE: "revenue"}
    totals = {name: Metric(name, column) for name, column in columns.items()}
    if not before_people(selection.warehouse, selection.days):
        columns = {TOTAL_PURCHASES: "rankwh_bought", TOTAL_REVENUE: "rankwh_spent"}
        totals |= {name: Metric(name, f"coalesce({each}, 0)", table="all_purchases") for name, each in columns.items()}
    gain, retention = _gain(selection), f"retention@{window.length}"
    redefined = selection.redefined(selection.days)
    metrics = {each.name: of_measure(selection, each) for each in selection.measures if each.name not in redefined}
    metrics |= totals | {gain.name: gain}

    chosen = []
    for text in selection.settings.experiment.decide or []:
        name = text.strip().lower()
        if name in ("retention", retention):
            name = retention
        elif name in SPENDING:
            name = name if name in totals else name.removeprefix("total_")
        elif name not in (*totals, gain.name):
            metric = _named(selection, text.strip(), [*metrics, retention])
            name, metrics[metric.name] = metric.name, metric
        chosen.append(name)
    return list(metrics.values()), Roles(selection.ndcg, gain.name, retention, tuple(dict.fromkeys(chosen)))


def unbuilt(selection: Selection, metrics: list[Metric]) -> dict[str, list[date]]:
    """The measures of the settings, and the metrics, that some days lack."""
    # A built-in measure of the logs alone needs only the counts that every day has.
    built = {measure.name for measure in selection.measures if measure.family != "team"}
    names = [each.name for each in daily_measures(selection.package) if not (each.logs_only and each.name in built)]
    lacking = selection.lacking("metric", names, selection.days)
    return lacking | {each.name: list(each.lacking) for each in metrics if each.lacking}


def _gain(selection: Selection) -> Metric:
    """DCG at k per user, whatever the measures. It has no value if some day lacks both it and its items."""
    name = f"dcg@{selection.settings.k}"
    if name in [each.name for each in selection.measures] and not selection.lacking("metric", [name], selection.days):
        return _per_user(of_measure(selection, selection.measure(name)))
    if lacking := [day for day in selection.days if not selection.warehouse.has("request_items", day)]:
        return Metric(f"{name}_per_user", "null", lacking=tuple(lacking))
    dcg = "case when ndcg is not null then coalesce(rankwh_dcg, 0) end"
    return Metric(f"{name}_per_user", dcg, is_judged=bool(selection.settings.judgments), table="request_items")


def _per_user(metric: Metric) -> Metric:
    return replace(metric, name=f"{metric.name}_per_user", denominator=None)


def _named(selection: Selection, text: str, choices: list[str]) -> Metric:
    """A daily measure or, with `_per_user` after its name, its numerator per user."""
    measures = {each.name: each for each in selection.measures}
    base = text if text in measures else text.removesuffix("_per_user")
    try:
        measure = measures.get(base) or selection.measure(base)
    except InputError:
        raise InputError(
            f"decide under [experiment] names '{text}', which is not among the metrics: {listed(choices, most=200)}.\n"
            "Correct the name or, for a new metric, add it to the settings and rebuild the days."
        ) from None
    selection.require("metric", [measure.name], selection.days)
    metric = of_measure(selection, measure)
    if base == text:
        return metric
    # A team's expression is null where it does not apply, and such a user still counts.
    return _per_user(
        replace(metric, numerator=f"coalesce({metric.numerator}, 0)") if measure.family == "team" else metric
    )
