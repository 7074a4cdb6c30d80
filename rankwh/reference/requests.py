"""A request's row of recommendation_metrics, from its impressions and its graded items."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from rankwh.package.measures import Measure
from rankwh.reference.attribution import Request
from rankwh.reference.items import total
from rankwh.reference.measures import fraction, score
from rankwh.reference.rules import Rules, agreed
from rankwh.results.rows import Row


def unmeasured(rules: Rules, *, lacks_seconds: bool, lacks_revenue: bool) -> set[str]:
    """The counts, and the facts about items, that a day's inputs cannot tell. All that reads them is null."""
    can_time = rules.has("events", "value") or "dwell" in rules.outcomes or "watch" in rules.outcomes
    names = set() if can_time and not lacks_seconds else {"seconds", "item weights"}
    if lacks_revenue or not rules.has_values:
        names.add("revenue")
    if not rules.settings.events:
        names |= {signal.request_column or "" for name, signal in rules.signals.items() if name not in rules.outcomes}
        if not rules.outcomes:
            names |= {"relevant"} if rules.has("items", "published_at") else {"relevant", "item ages"}
    return names


def query_of(request: Request, rules: Rules) -> str | None:
    if not rules.has("impressions", "query"):
        return None
    return agreed(request.rows, "query", "(none)" if "query" in rules.settings.dimensions else None)


def counts(request: Request, items: Sequence[Row], rules: Rules, unknown: Collection[str]) -> Row:
    """A request's row of recommendation_metrics, without its measures."""
    sums = {
        "timed_clicks": sum(item["clicked"] and item["seconds"] is not None for item in items),
        "bounces": sum(item["bounced"] for item in items),
        "relevant": sum(item["behaviour_grade"] > 0 for item in items),
        "revenue": total(item["revenue"] for item in items),
        "seconds": total(item["seconds"] for item in items),
    }
    for signal in rules.signals.values():
        if signal.request_column and signal.item_column:
            values = [item[signal.item_column] for item in items]
            sums[signal.request_column] = sum(values) if signal.kind in ("any", "count") else total(values)
    return {
        "dt": request.day,
        "request_id": request.request_id,
        "user_id": min(request.values("user_id"), default=None),
        "model": request.model,
        **({"query": query_of(request, rules)} if rules.has("impressions", "query") else {}),
        **{name: agreed(request.rows, name, "(none)") for name in rules.settings.dimensions},
        "ts": request.ts,
        "shown": len(request.filled),
        **{name: None if name in unknown else value for name, value in sums.items()},
    }


def scores(
    request: Request,
    items: Sequence[Row],
    catalogue: Mapping[str, Row],
    measures: Sequence[Measure],
    rules: Rules,
    unknown: Collection[str],
) -> Row:
    """The ranking measures. Against judgments, a request whose query has none is not scored."""
    graded = _graded_items(request, {item["item_id"]: item for item in items}, catalogue, rules)
    is_scored = not rules.settings.judgments or any(item["grade"] is not None for item in items)
    known = {name: None if f"item {name}" in unknown else each for name, each in graded.items()}
    return {
        measure.column: score(measure.family, measure.arguments, known)
        if is_scored or measure.family == "judged"
        else None
        for measure in measures
        if not measure.logs_only
    }


def log_fractions(row: Row, measures: Sequence[Measure]) -> dict[str, tuple[float | None, float | None]]:
    """The numerator and denominator of each built-in measure over a request's counts, by its column."""
    return {
        measure.column: fraction(measure.family, measure.arguments, row)
        for measure in measures
        if measure.logs_only and measure.family != "team"
    }


def _graded_items(
    request: Request, items: Mapping[str, Row], catalogue: Mapping[str, Row], rules: Rules
) -> dict[str, np.ndarray]:
    """Every filled position, and then every graded item that was not shown."""
    first = request.first_positions
    untouched = {"grade": None if rules.settings.judgments else 0, "seconds": None, "last_event_at": None}
    rows = []
    for position, item_id in [*request.filled, *((math.inf, each) for each in items if each not in first)]:
        item = items.get(item_id, untouched)
        time = catalogue.get(item_id, {}).get("published_at") or item["last_event_at"]
        grade = item["grade"] if position == first.get(item_id, position) else None
        rows.append((position, grade, item["seconds"], time and (request.ts - time).total_seconds() / 3600))
    columns = np.array(rows, dtype=float).reshape(-1, 4).T
    return dict(zip(("positions", "shown", "weights", "ages"), columns, strict=True))
