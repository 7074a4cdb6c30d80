"""Sets the SQL's tables beside the reference's figures, and names each difference."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np

from rankwh.daily.logs import Logs
from rankwh.daily.models import for_days
from rankwh.days import Span
from rankwh.errors import count_of
from rankwh.measures import daily_measures
from rankwh.reference import exposure
from rankwh.reference.attribution import Request, attribute
from rankwh.reference.requests import RATIOS, Context, request_row
from rankwh.rendering import Package
from rankwh.results import Row

log = logging.getLogger(__name__)

TOLERANCE = 1e-9
BUCKETS = 1_000_000
SAMPLE_REQUESTS = 1_000
SAMPLE_REQUESTS_A_DAY = 100
# How many requests the reference holds in memory at once.
_SHARD_REQUESTS = 25_000


@dataclass
class Findings:
    compared: Counter[date] = field(default_factory=Counter)  # requests
    differences: list[tuple[date, str]] = field(default_factory=list)

    def compare(self, day: date, subject: str, ours: Row | None, reference: Row | None, aside: str = "") -> None:
        """Keys count as well as values: a row that only one side has is a difference."""
        if ours is None or reference is None:
            problems = [] if ours is reference else [f"only {'the reference' if ours is None else 'the SQL'} has it"]
        else:
            problems = [
                f"{column}: SQL {ours.get(column)!r}, reference {value!r}"
                for column, value in reference.items()
                if not _agree(ours.get(column), value)
            ]
        if problems:
            self.differences.append((day, "\n  ".join([f"{subject} on {day}", *problems[:4], *filter(None, [aside])])))

    def __str__(self) -> str:
        shown = "\n".join(text for _, text in self.differences[:3])
        return f"{count_of(len(self.differences), 'difference')} between the SQL and the reference:\n{shown}"


def _agree(ours: Any, reference: Any) -> bool:
    if isinstance(ours, int | float) and isinstance(reference, int | float):
        return math.isclose(ours, reference, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return bool(ours == reference)


def check_requests(logs: Logs, days: Mapping[date, int], findings: Findings, *, everything: bool = False) -> None:
    """Recompute whole users from the staged logs. `days` gives each day's number of requests."""
    span = Span(min(days), max(days))
    total = max(sum(days.values()), 1)
    wanted = total if everything else max(SAMPLE_REQUESTS, SAMPLE_REQUESTS_A_DAY * len(days))
    sampled = min(BUCKETS, math.ceil(BUCKETS * wanted / total))
    step = math.ceil(BUCKETS * _SHARD_REQUESTS / total)
    for start in range(0, sampled, step):
        log.info("Verifying against the NumPy reference (%d%%)", 100 * start / sampled)
        _check_buckets(logs, span, days, range(start, min(start + step, sampled)), findings)

    # A quiet day among busy ones, or one with few users, may have escaped the sample.
    for day in days:
        start = sampled
        while not findings.compared[day] and start < BUCKETS:
            stop = min(BUCKETS, 8 * start)
            _check_buckets(logs, Span(day, day), {day: days[day]}, range(start, stop), findings)
            start = stop
        if not findings.compared[day] and days[day]:
            findings.differences.append((day, f"the reference found no request on {day} to compare"))


def _check_buckets(logs: Logs, span: Span, days: Mapping[date, int], buckets: range, findings: Findings) -> None:
    engine, settings, package = logs.engine, logs.settings, for_days(logs.package, span)

    def fetch(name: str, needed: object = True) -> list[Row]:
        return engine.rows(package.query(f"checks/sample_{name}", buckets=buckets)) if needed else []

    for name in ("ids", "impressions"):
        engine.table(f"sample_{name}", package.query(f"checks/sample_{name}", buckets=buckets))
    judgments: dict[str, dict[str, float]] = defaultdict(dict)
    for row in fetch("judgments", settings.judgments):
        judgments[row["query"]][row["item_id"]] = row["grade"]
    context = Context(
        settings,
        daily_measures(package),
        has_ready_grades=package.macros.has_column("impressions", "grade"),
        published={row["item_id"]: row["published_at"] for row in fetch("items", settings.items)},
        judgments=judgments,
    )
    published: dict[tuple[date, str], Row] = {}
    for row in fetch("published"):
        if published.setdefault((row["dt"], row["request_id"]), row) is not row:
            findings.differences.append((row["dt"], f"request {row['request_id']!r} is published twice"))

    unpublished = set(settings.dimensions).difference(logs.dimensions)
    impressions = engine.rows("select * from sample_impressions")
    for request in attribute(impressions, fetch("events", settings.events), settings):
        if request.day in days and _is_sampled(request):
            ours = published.pop((request.day, request.request_id), None)
            subject = f"request {request.request_id!r}"
            if reference := request_row(request, context):
                reference = {name: value for name, value in reference.items() if name not in unpublished}
            findings.compare(request.day, subject, ours, reference, _signals(request))
            findings.compared[request.day] += 1
    for (day, request_id), row in published.items():
        if day in days:
            findings.compare(day, f"request {request_id!r}", row, None)


def _is_sampled(request: Request) -> bool:
    with_user = [row for row in request.rows if row["user_id"] is not None]
    return any(row["is_sampled"] for row in with_user or request.rows)


def _signals(request: Request) -> str:
    """The request as the reference sees it, for the message."""
    positions = {row["item_id"]: row["position"] for row in reversed(request.rows)}
    items = sorted(request.signals, key=positions.__getitem__)[:10]
    described = (
        f"{item!r} at {positions[item]}: "
        + ", ".join(s.type if s.value is None else f"{s.type} {s.value:g}" for s in request.signals[item][:6])
        for item in items
    )
    return f"signals: {'; '.join(described) or 'none'}"


def check_totals(logs: Logs, package: Package, findings: Findings) -> None:
    """The daily tables against plain sums over all requests."""
    engine = logs.engine
    is_built = package.macros.is_built("dt")
    published = {
        (row["dt"], row["model"], row.get("dimension"), row.get("segment"), row["metric"]): row
        for table in ("daily_metrics", "daily_segment_metrics")
        for row in engine.rows(f"select * from {table} where {is_built}")
        if row.get("dimension") in (None, *logs.dimensions)
    }
    for key, reference in _daily_rows(logs, package):
        _compare_total(findings, key, published.pop(key, None), reference)
    for key, row in published.items():
        _compare_total(findings, key, row, None)

    counts = engine.rows(package.query("checks/row_counts"))
    by_table = {(row["source"], row["dt"]): row for row in counts}
    for row in counts:
        if row["source"] == "recommendation_metrics" and row["impressions"]:
            for table, columns in {
                "daily_positions": ("impressions", "clicks"),
                "daily_item_exposure": ("impressions",),
            }.items():
                ours = by_table.get((table, row["dt"]))
                findings.compare(row["dt"], f"the total of {table}", ours, {name: row[name] for name in columns})


def _daily_rows(logs: Logs, package: Package) -> Iterator[tuple[tuple[Any, ...], Row]]:
    measures = daily_measures(package)
    columns = dict.fromkeys(column for m in measures for column in RATIOS.get(m.family, [m.column]))
    for dimension in [None, *logs.dimensions]:
        for sums in logs.engine.rows(package.query("checks/sums", dimension=dimension, columns=columns)):
            for measure in measures:
                if measure.family in RATIOS:
                    part, whole = (sums[f"sum_{count}"] for count in RATIOS[measure.family])
                else:
                    part, whole = sums[f"sum_{measure.column}"] or 0, sums[f"count_{measure.column}"]
                row = {"value": part / whole if whole else None, "denominator": whole, "requests": sums["requests"]}
                yield (sums["dt"], sums["model"], dimension, sums["segment"], measure.name), row


def _compare_total(findings: Findings, key: tuple[Any, ...], ours: Row | None, reference: Row | None) -> None:
    day, model, dimension, segment, metric = key
    subject = f"{metric} of {model!r}" + (f" where {dimension} is {segment!r}" if dimension else "")
    if ours and reference:
        scale = max(reference["denominator"], 1)
        ours = ours | {"numerator / denominator": ours["numerator"] / scale}
        reference = reference | {"numerator / denominator": reference["value"] or 0}
    findings.compare(day, subject, ours, reference)


def check_exposure(logs: Logs, package: Package, days: Collection[date], findings: Findings) -> None:
    histograms: dict[tuple[str, date, str | None], list[Row]] = defaultdict(list)
    for row in logs.engine.rows(package.query("checks/item_counts")):
        histograms[row["histogram"], row["dt"], row["model"]].append(row)

    def column(name: str, *key: Any) -> np.ndarray:
        return np.array([row[name] for row in histograms.get(key, [])], dtype=np.int64)

    def counts(*key: Any) -> np.ndarray:
        return np.repeat(column("times", *key), column("items", *key))

    rows = logs.engine.rows(f"select * from daily_exposure where {package.macros.is_built('dt')}")
    published = {(row["dt"], row["model"]): row for row in rows}
    shown = {(day, model) for name, day, model in histograms if name == "shown" and day in days}
    for day, model in shown | set(published):
        reference = None
        if (day, model) in shown:
            size = int(column("items", "size", day, None).sum())
            sampled, history = counts("sampled", day, model), counts("earlier", day, None)
            impressions, earlier = (column(name, "shown", day, model) for name in ("impressions", "times"))
            reference = {
                "impressions": int(impressions.sum()),
                "items_shown": len(sampled),
                "catalogue_items": size,
                "coverage": np.count_nonzero(sampled) / size,
                "gini": exposure.gini(sampled, size),
                "top_1_percent_share": exposure.top_share(sampled, size),
                "long_tail_share": exposure.long_tail_share(impressions, earlier, history) if len(history) else None,
                "novelty": exposure.novelty(impressions, earlier, history, size) if len(history) else None,
            }
        findings.compare(day, f"the exposure of {model!r}", published.get((day, model)), reference)
