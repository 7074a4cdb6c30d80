"""A request's row of recommendation_metrics, from its impressions and the signals that it earned."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from rankwh.measures import Measure
from rankwh.reference.attribution import Request, Signal
from rankwh.reference.measures import score
from rankwh.results import Row
from rankwh.settings import Grades, Settings

# The log measures that divide one count by another, and those that are a mean over requests.
RATIOS = {"ctr": ("clicks", "shown"), "bounce_rate": ("bounces", "timed_clicks")}
PER_REQUEST: dict[str, Callable[[Row], float]] = {
    "conversion_rate": lambda row: min(row["purchases"], 1),
    "engaged_rate": lambda row: min(row["relevant"], 1),
    "revenue": lambda row: row["revenue"],
}


@dataclass(frozen=True)
class Context:
    """What is known beyond the logs."""

    settings: Settings
    measures: Sequence[Measure]
    has_ready_grades: bool = False
    published: Mapping[str, datetime] = field(default_factory=dict)  # by item
    judgments: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by query, then item


@dataclass(frozen=True)
class Behaviour:
    clicked: bool
    purchased: bool
    bounced: bool
    seconds: float | None
    revenue: float
    grade: float
    last_event_at: datetime


def behaviour(signals: Sequence[Signal], scale: Grades, has_ready_grades: bool = False) -> Behaviour:
    def values(*types: str) -> list[float]:
        return [signal.value for signal in signals if signal.type in types and signal.value is not None]

    happened = {signal.type for signal in signals}
    watched = [round(math.fsum(values("watch")), 12)] if values("watch") else []
    seconds = max(values("dwell") + watched, default=None)
    earned = [getattr(scale, name) for name in happened & {"purchase", "favorite", "cart"}]
    is_glance = not earned and seconds is not None and seconds < scale.bounce_seconds
    if not is_glance and ("click" in happened or seconds is not None):
        earned.append(scale.click)
    if seconds is not None and seconds > scale.long_view_seconds:
        earned.append(scale.long_view)
    return Behaviour(
        clicked="click" in happened,
        purchased="purchase" in happened,
        bounced=is_glance and "click" in happened,
        seconds=seconds,
        revenue=math.fsum(values("purchase", "revenue")),
        grade=max(values("grade") if has_ready_grades else earned, default=0),
        last_event_at=max(signal.ts for signal in signals),
    )


def request_row(request: Request, context: Context) -> Row | None:
    """None if the request is rejected."""
    settings = context.settings
    slots = sorted({(row["position"], row["item_id"]) for row in request.rows if row["item_id"] is not None})
    users, models = request.values("user_id"), request.values("model")
    if len(users) > 1 or len(models) > 1 or len(dict(slots)) < len(slots):
        return None

    acted = {
        item: behaviour(signals, settings.grades, context.has_ready_grades) for item, signals in request.signals.items()
    }
    row: Row = {
        "dt": request.day,
        "request_id": request.request_id,
        "user_id": min(users, default=None),
        "model": min(models, default="default"),
        **{name: _segment(request, f"dimension_{nth}") for nth, name in enumerate(settings.dimensions, 1)},
        "ts": request.ts,
        "shown": len(slots),
        "clicks": sum(item.clicked for item in acted.values()),
        "timed_clicks": sum(item.clicked and item.seconds is not None for item in acted.values()),
        "bounces": sum(item.bounced for item in acted.values()),
        "purchases": sum(item.purchased for item in acted.values()),
        "relevant": sum(item.grade > 0 for item in acted.values()),
        "revenue": math.fsum(item.revenue for item in acted.values()),
    }

    if settings.judgments:
        grades = context.judgments.get(_segment(request, "query"), {})
    else:
        grades = {item: acted[item].grade if item in acted else 0 for _, item in slots}
    items = _graded_items(slots, grades, acted, context.published, request.ts)
    for measure in context.measures:
        if measure.family in RATIOS:
            part, whole = (row[count] for count in RATIOS[measure.family])
            row[measure.column] = part / whole if whole else None
        elif measure.logs_only:
            row[measure.column] = PER_REQUEST[measure.family](row)
        elif settings.judgments and not grades and measure.family != "judged":
            row[measure.column] = None
        else:
            row[measure.column] = score(measure.family, measure.arguments, items)
    row["ndcg"] = row[f"ndcg_at_{settings.k}"]
    return row


def _segment(request: Request, column: str) -> str:
    values = request.values(column)
    return "(mixed)" if len(values) > 1 else min(values, default="(none)")


def _graded_items(
    slots: list[tuple[int, str]],
    grades: Mapping[str, float],
    acted: Mapping[str, Behaviour],
    published: Mapping[str, datetime],
    now: datetime,
) -> dict[str, np.ndarray]:
    """Every slot, and then every graded item that was not shown."""
    first = {item: position for position, item in reversed(slots)}
    rows = []
    for position, item in [*slots, *((math.inf, item) for item in grades if item not in first)]:
        seen = acted.get(item)
        time = published.get(item) or (seen and seen.last_event_at)
        rows.append(
            (
                position,
                grades.get(item) if position == first.get(item, position) else None,
                seen and seen.seconds,
                time and (now - time).total_seconds() / 3600,
            )
        )
    columns = np.array(rows, dtype=float).reshape(-1, 4).T
    return dict(zip(("positions", "shown", "weights", "ages"), columns, strict=True))
