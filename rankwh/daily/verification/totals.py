"""daily_metrics and daily_segment_metrics against plain sums over all requests."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from rankwh.daily.logs import Logs
from rankwh.daily.verification.findings import Findings, Sum
from rankwh.daily.verification.scope import BUCKETS, Reader, Scope
from rankwh.daily.verification.ties import check_ties
from rankwh.reference.tables import Ranker
from rankwh.results.rows import Row

# About how many rows of one dimension are compared one by one. The others are held to the day's totals.
SEGMENT_ROWS = 20_000

Key = tuple[Any, ...]  # day, model, segment and metric


def check_totals(logs: Logs, findings: Findings, *, scope: Scope | None = None) -> None:
    """Every figure of the days that is a sum of other published rows, or of the source rows."""
    reader = Reader(logs, scope)
    parts = {name: name for name in ("numerator", "denominator", "requests")}
    over_segments = reader.sums("daily_segment_metrics", ["dimension", "model", "metric"], parts | {"rows": "1"})
    sizes = Counter[str]()
    for (_, dimension, _, _), sums in over_segments.items():
        sizes[dimension] += int(sums["rows"])

    totals = None
    for dimension in filter(sizes.get, reader.scope.dimensions):
        buckets = range(min(BUCKETS, math.ceil(BUCKETS * SEGMENT_ROWS / sizes[dimension])))
        segments = _sums(reader, dimension, buckets)
        _compare(
            reader, findings, dimension, reader.rows("sample_segments", dimension=dimension, buckets=buckets), segments
        )
        if len(buckets) == BUCKETS:
            totals = _over_all_segments(segments)

    totals = totals or _sums(reader)
    _compare(reader, findings, None, reader.table("daily_metrics"), totals)
    for dimension in reader.scope.dimensions:
        for (day, model, _, metric), total in totals.items():
            subject = f"{metric} of {model!r} over every {dimension}, in daily_segment_metrics"
            findings.compare(day, subject, over_segments.get((day, dimension, model, metric)), total)

    check_ties(reader, findings)


def _sums(reader: Reader, dimension: str | None = None, buckets: range = range(0)) -> dict[Key, Row]:
    measures = reader.scope.measures
    return {
        (sums["dt"], Ranker.of(sums), sums["segment"], measure.name): {
            "numerator": Sum(sums[f"numerator_{nth}"], sums[f"size_{nth}"] + sums["requests"]),
            "denominator": Sum(sums[f"denominator_{nth}"], sums[f"size_{nth}"] + sums["requests"]),
            "requests": sums["requests"],
        }
        for sums in reader.rows("metric_sums", measures=measures, dimension=dimension, buckets=buckets)
        for nth, measure in enumerate(measures, 1)
    }


def _over_all_segments(segments: Mapping[Key, Row]) -> dict[Key, Row]:
    """The sums of each day and model, with no second pass over the requests."""
    totals: dict[Key, Row] = {}
    for (day, model, _, metric), row in segments.items():
        known = totals.get(key := (day, model, None, metric))
        totals[key] = {name: known[name] + value for name, value in row.items()} if known else row
    return totals


def _compare(
    reader: Reader, findings: Findings, dimension: str | None, rows: Iterable[Row], reference: Mapping[Key, Row]
) -> None:
    verified = {measure.name for measure in reader.scope.measures}
    published = [
        ((row["dt"], Ranker.of(row), row.get("segment"), row["metric"]), row)
        for row in rows
        if row["metric"] in verified or reader.scope.tables is None
    ]
    unmet = dict(reference)

    def compare(key: Key, ours: Row | None, expected: Row | None) -> None:
        day, model, segment, metric = key
        where = f" where {dimension} is {segment!r}" if dimension else ""
        findings.compare(day, f"{metric} of {model!r}{where}", ours, expected)

    for key, row in sorted(published, key=lambda pair: str(pair[0])):
        if expected := unmet.pop(key, None):
            expected = expected | {"value": row["numerator"] / row["denominator"] if row["denominator"] else None}
        compare(key, row, expected)
    for key, expected in sorted(unmet.items(), key=lambda pair: str(pair[0])):
        compare(key, None, expected)
