"""`rankwh prometheus`: the latest day as gauges."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from os import PathLike
from pathlib import Path

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from rankwh.alerting.baseline import MONTH, WEEK
from rankwh.alerting.checks import check_days, watched_surfaces
from rankwh.alerting.status import Status
from rankwh.package.days import Span
from rankwh.package.measures import Measure
from rankwh.results.rows import Row
from rankwh.results.saving import save
from rankwh.selection.same_age import IMPRESSION, reach
from rankwh.selection.selection import Selection
from rankwh.selection.series import Series
from rankwh.selection.statuses import PUBLISHED, STATUSES
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import current_runs, seen_until

log = logging.getLogger(__name__)

_LONGEST_LABEL = 200
_MOST_ALERTS = 200
# Prometheus gives these labels a meaning of its own.
_RESERVED_LABELS = ("job", "instance", "le", "quantile")
_TAKEN = re.compile(
    r"(model|team)_.*|.*_timestamp_seconds|(day|week)_status|(update|refresh)_failed|day_final|simulated|alert|checks|map"
)


def prometheus(out: str | PathLike[str] | None = None, *, config: Config = "rankwh.toml") -> str:
    """The latest day's figures, freshness and alert state, in Prometheus' text format; also saved in `out`."""
    warehouse = Warehouse.open(load_settings(config), may_be_empty=True)
    gauges = list(_statuses(warehouse))
    if warehouse.days:
        span = Span(warehouse.days[-1], warehouse.days[-1])
        selection = Selection(warehouse).asked_for(span)
        [run] = selection.runs.values()
        gauges += _freshness(warehouse, run)
        dimensions = _dimensions(selection, run["dt"])
        for each in watched_surfaces(selection, span):
            own = [*_figures(each.during(span, PUBLISHED), dimensions), *_alerts(check_days(each, span))]
            gauges += (_labelled(family, each.surface) for family in own)
    text = exposition(gauges)
    if out is not None:
        save(Path(out), text)
    return text


def gauge(
    name: str, text: str, samples: float | Mapping[tuple[str, ...], float | None], labels: Sequence[str] = ()
) -> GaugeMetricFamily:
    """One value, or one for each tuple of label values. A figure that does not exist has no sample."""
    family = GaugeMetricFamily(f"recommendation_{name}", text, labels=labels)
    for values, sample in samples.items() if isinstance(samples, Mapping) else [((), samples)]:
        if sample is not None:
            family.add_metric(values, sample)
    return family


def exposition(gauges: Iterable[GaugeMetricFamily]) -> str:
    """A name may be declared only once, so gauges of one name are put together."""
    families: dict[str, GaugeMetricFamily] = {}
    for each in gauges:
        families.setdefault(each.name, GaugeMetricFamily(each.name, each.documentation)).samples += each.samples
    return generate_latest(_Collected(families.values())).decode()


def _labelled(family: GaugeMetricFamily, surface: str | None) -> GaugeMetricFamily:
    if surface:
        for sample in family.samples:
            sample.labels["surface"] = surface
    return family


@dataclass(frozen=True)
class _Collected:
    gauges: Iterable[GaugeMetricFamily]

    def collect(self) -> Iterable[GaugeMetricFamily]:
        return self.gauges


def _figures(selection: Selection, dimensions: list[str]) -> Iterator[GaugeMetricFamily]:
    settings, measures = selection.settings.prometheus, selection.measures
    sql = selection.package.query(
        "gauges",
        dimensions=dimensions,
        measures=measures,
        most_models=settings.max_models,
        most_segments=settings.max_segments,
        longest_label=_LONGEST_LABEL,
    )
    with selection.connect("recommendation_metrics") as engine:
        rows = engine.rows(sql)
    segments = {(row["model"], *row["segment"]): row for row in rows if row["segment"] is not None}
    totals = {(row["model"],): row for row in rows if row["segment"] is None}

    labels = ["model", *_label_names(dimensions)]
    named = {
        selection.ndcg: ("ndcg", "NDCG at k on the latest day."),
        "ap": ("map", "Mean average precision on the latest day."),
        "requests": ("requests", "Requests on the latest day."),
    }
    for each in measures:
        named.setdefault(each.name, (_name_of(each), f"{each.name} on the latest day. {each.text}"))
    for column, (name, text) in named.items():
        yield gauge(name, text, {key: row[column] for key, row in segments.items()}, labels)
        yield gauge(f"model_{name}", text, {key: row[column] for key, row in totals.items()}, ["model"])


def _name_of(measure: Measure) -> str:
    """A team's metric whose name another gauge has, or could have, gets a prefix."""
    return f"team_{measure.column}" if measure.family == "team" and _TAKEN.fullmatch(measure.column) else measure.column


def _dimensions(selection: Selection, day: date) -> list[str]:
    if (chosen := selection.settings.prometheus.dimensions) is not None:
        return list(dict.fromkeys(selection.dimension(name, [day]) for name in chosen))
    if lacking := selection.lacking("dimension", selection.settings.dimensions, [day]):
        log.warning("%s", selection.not_built(lacking))
    return [name for name in selection.settings.dimensions[:1] if name not in lacking]


def _label_names(dimensions: Sequence[str]) -> list[str]:
    """A dimension's own name where every version of Prometheus takes it, and otherwise its number."""
    return [
        name
        if re.fullmatch(r"(?!dimension_\d)[a-z][a-z0-9_]*", name) and name not in _RESERVED_LABELS
        else f"dimension_{nth}"
        for nth, name in enumerate(map(str.lower, dimensions), 1)
    ]


def _statuses(warehouse: Warehouse) -> Iterator[GaugeMetricFamily]:
    """A refused day has no figures, so the other gauges describe the latest day that was published."""
    statuses = {day: each.status for day, each in warehouse.statuses().items()}
    latest = max(statuses, default=date.min)
    for name, text, days in [
        ("day_status", "1 for the status of the latest day that a build has tried.", 1),
        ("week_status", "The days of the week up to that one, by status.", WEEK),
    ]:
        counts = Counter[str](status for day, status in statuses.items() if (latest - day).days < days)
        yield gauge(name, text, {(status,): counts[status] for status in STATUSES}, ["status"])


def _freshness(warehouse: Warehouse, run: Row) -> Iterator[GaugeMetricFamily]:
    settings = warehouse.settings
    # A type of event that has stopped coming keeps its gauge, since a rule cannot tell that an absent one is late.
    recent = current_runs(warehouse, Span(run["dt"], run["dt"]).widened(before=MONTH))
    seen = {kind: ts for each in recent.values() for kind, ts in seen_until(each).items()}
    latest = reach(settings, run["dt"], seen.pop(IMPRESSION))
    times = {
        "day": ("The start of the latest day.", settings.start_of(run["dt"])),
        "data": ("How far into the latest day its impressions reach.", latest),
        "build": ("When the latest day was built.", run["built_at"]),
    }
    for name, (text, time) in times.items():
        yield gauge(f"{name}_timestamp_seconds", text, _seconds(time))
    events: dict[tuple[str, ...], float] = {(kind,): _seconds(time) for kind, time in seen.items()}
    yield gauge("event_timestamp_seconds", "The latest event that recent builds read.", events, ["event_type"])
    is_final = warehouse.statuses()[run["dt"]].status == "final"
    yield gauge("day_final", "1 if the latest day is sound, and no more events can arrive for it.", is_final)
    yield gauge("simulated", "1 if the data is simulated.", settings.simulated)


def _seconds(time: datetime) -> float:
    return time.replace(tzinfo=UTC).timestamp()


def _alerts(checked: Sequence[Row]) -> Iterator[GaugeMetricFamily]:
    counts = Counter(row["status"] for row in checked)
    yield gauge(
        "checks", "The latest day's series, by status.", {(each.value,): counts[each] for each in Status}, ["status"]
    )

    alerts: dict[tuple[str, ...], float] = {}
    # Totals and large segments come first, so that they are never the ones to be cut.
    for row in sorted(checked, key=lambda row: (row["dimension"] is not None, -row["requests"])):
        if row["status"] == Status.FIRING and len(alerts) < _MOST_ALERTS:
            alerts[*((part or "")[:_LONGEST_LABEL] for part in Series.of(row)), row["kind"]] = 1
    yield gauge("alert", "1 for a series that has dropped, risen or drifted.", alerts, [*Series._fields, "kind"])
