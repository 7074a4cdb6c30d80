"""A request's rows of request_items: what happened to each item, and its grade."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rankwh.reference.attribution import Credit, Request
from rankwh.reference.rules import Rules
from rankwh.results.rows import Row
from rankwh.settings import Grades


def item_rows(request: Request, judged: Mapping[str, float], catalogue: Mapping[str, Row], rules: Rules) -> list[Row]:
    """A row for each item that has a credit or is `judged`. `grade` completes the rows later."""
    logged: dict[str, list[Row]] = defaultdict(list)
    for row in request.rows if rules.settings.attributes else []:
        logged[row["item_id"]].append(row)

    return [
        {
            "dt": request.day,
            "request_id": request.request_id,
            "item_id": item,
            "position": request.first_positions.get(item),
            **{name: attribute_of(name, logged[item], catalogue.get(item, {})) for name in rules.settings.attributes},
            **_behaviour(request.credits.get(item, []), rules),
        }
        for item in dict.fromkeys([*request.credits, *judged])
    ]


def grade(item: Row, by_formula: float | None, judged: Mapping[str, float], rules: Rules) -> None:
    """Complete an item's row. `by_formula` is what the team's formula, if there is one, makes of it."""
    earned = (by_formula or 0) if rules.settings.grades.formula else item["default_grade"]
    item["behaviour_grade"] = 0 if item["last_event_at"] is None else earned
    item["grade"] = judged.get(item["item_id"]) if rules.settings.judgments else item["behaviour_grade"]


def attribute_of(name: str, rows: Iterable[Row], in_catalogue: Row) -> Any:
    own = greatest(row.get(name) for row in rows)
    return in_catalogue.get(name) if own is None else own


def greatest(values: Iterable[Any]) -> Any:
    """The greatest of the values that are not None. As in SQL, NaN is above every number."""
    return max((value for value in values if value is not None), key=lambda v: (v != v, v), default=None)


def total(values: Iterable[float | None]) -> float:
    """The sum of the values that are not None, to twelve decimals, so that 0.1 and 0.2 make 0.3."""
    return round(math.fsum(value for value in values if value is not None), 12)


def _behaviour(credits: Sequence[Credit], rules: Rules) -> Row:
    values: dict[str, list[Any]] = defaultdict(list)
    for credit in credits:
        values["revenue" if credit.is_refund else credit.event_type].append(credit.value)
    row = {
        signal.item_column: _combine(signal.kind, values[name])
        for name, signal in rules.signals.items()
        if signal.item_column
    }
    row["seconds"] = max([*values["dwell"], *([total(values["watch"])] if values["watch"] else [])], default=None)

    money = [value for value in values["purchase"] + values["revenue"] if value is not None]
    row["revenue"] = total(money) if money or (rules.has_values and not row["purchased"]) else None

    own = rules.settings.signals
    times = [credit.ts for credit in credits if credit.event_type not in own] or [credit.ts for credit in credits]
    row["last_event_at"] = max(times, default=None)

    earned, is_glance = _default_grade(row, rules.settings.grades)
    row["bounced"] = is_glance and row["clicked"]
    row["default_grade"] = max(values["grade"], default=0) if "grade" in rules.outcomes else earned
    return row


def _combine(kind: str, values: list[Any]) -> Any:
    match kind:
        case "any":
            return bool(values)
        case "count":
            return round(total(1 if value is None else value for value in values))
        case "sum":
            return total(values)
        case _:
            return max(values, default=None)


def _default_grade(item: Row, scale: Grades) -> tuple[float, bool]:
    """The grade, and whether the item had no more than a glance."""
    seconds = item["seconds"]
    strong = {"purchased": scale.purchase, "favorited": scale.favorite, "carted": scale.cart}
    earned = [grade for column, grade in strong.items() if item[column]]
    is_glance = not earned and seconds is not None and seconds < scale.bounce_seconds
    if not is_glance and (item["clicked"] or seconds is not None):
        earned.append(scale.click)
    if seconds is not None and seconds > scale.long_view_seconds:
        earned.append(scale.long_view)
    return max(earned, default=0), is_glance
