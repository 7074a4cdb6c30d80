"""The daily tables against plain sums over all requests."""

from collections.abc import Iterator
from typing import Any

from rankwh.daily.checks.findings import Findings
from rankwh.daily.logs import Logs
from rankwh.measures import daily_measures
from rankwh.reference.requests import RATIOS
from rankwh.rendering import Package
from rankwh.results import Row


def check_totals(logs: Logs, package: Package, findings: Findings) -> None:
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
