"""Whole users, recomputed from the raw rows: attribution, grades and every measure."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping
from datetime import date

from rankwh.daily.checks.findings import Findings
from rankwh.daily.logs import Logs
from rankwh.daily.models import for_days
from rankwh.days import Span
from rankwh.measures import daily_measures
from rankwh.reference.attribution import Request, attribute
from rankwh.reference.requests import Context, request_row
from rankwh.results import Row

log = logging.getLogger(__name__)

BUCKETS = 2**20
SAMPLE_REQUESTS = 1_000
SAMPLE_REQUESTS_A_DAY = 100
# How many requests the reference holds in memory at once.
_SHARD_REQUESTS = 25_000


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
        while days[day] and not findings.compared[day] and start < BUCKETS:
            stop = min(BUCKETS, 8 * start)
            _check_buckets(logs, Span(day, day), {day: days[day]}, range(start, stop), findings)
            start = stop
        if not findings.compared[day] and days[day]:
            findings.differences.append((day, f"the reference found no request on {day} to compare"))


def _check_buckets(logs: Logs, span: Span, days: Mapping[date, int], buckets: range, findings: Findings) -> None:
    engine, settings = logs.engine, logs.settings
    turn = logs.package.variables["first_day"].toordinal()
    package = for_days(logs.package, span).using(sample_turn=turn, bucket_count=BUCKETS)

    def sql(name: str, **values: Row) -> str:
        return package.query(f"checks/sample_{name}", buckets=buckets, **values)

    def fetch(name: str, needed: object = True) -> list[Row]:
        return engine.rows(sql(name)) if needed else []

    with engine.joins_as_written():
        engine.table("sample_users", sql("users"))
        engine.table("sample_impressions", sql("impressions", times=fetch("other_times")[0]))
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
            findings.compared[request.day] += reference is not None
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
