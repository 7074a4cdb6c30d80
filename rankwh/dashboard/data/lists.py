"""Single lists: the worst of a page, one in full, and the items that a query's users wanted."""

import math
from datetime import date

from rankwh.dashboard.address import BadAddress
from rankwh.dashboard.data.day import blamed
from rankwh.dashboard.scope import Part, Scope
from rankwh.exploring.worst import worst_lists
from rankwh.package.signals import in_words, signals_of
from rankwh.results.errors import InputError
from rankwh.results.rows import Row
from rankwh.warehouse.built import not_built

_WORST, _WORST_IN_A_PLACE, _WANTED = 4, 8, 10
_DEEPEST = 60


def worst(scope: Scope) -> Part:
    """The page's worst lists. On a day with an alert, they come from the segment and model that it points to."""
    narrowed, days = blamed(scope), scope.focus_days
    most = _WORST_IN_A_PLACE if scope.place else _WORST
    try:
        scope.period.require_items(days)
        requests = worst_lists(scope.period, days, narrowed.selection, most, could_be_better=True)
        if not requests and narrowed is not scope:
            # An alert may mean that nothing there was wanted at all.
            requests = worst_lists(scope.period, days, narrowed.selection, most)
    except InputError as error:
        return {"lacking": str(error)}
    if not requests:
        text = f"On {scope.focus}, no list with a relevant item could have been ordered better."
        unscored = " A list whose query has no judgments is not scored." if scope.period.settings.judgments else ""
        return {"lacking": text + unscored}
    return {"lists": _explained(scope, requests), "narrowed": None if narrowed is scope else narrowed}


def one_list(scope: Scope) -> Part:
    request_id = scope.address.request
    if not request_id:
        raise BadAddress("name the list, as in /list?date=2023-07-15&request=ID.")
    if not (found := scope.rows("request", "recommendation_metrics", days=scope.focus_days, request_id=request_id)):
        raise BadAddress(f"there is no request '{request_id}' on {scope.focus}. Check the id and the date.")
    [request] = found
    redefined = scope.period.redefined([request["dt"]])
    values = [(each, request[each.column]) for each in scope.period.measures if each.name not in redefined]
    request["values"] = [(measure, value) for measure, value in values if value is not None]
    if old := [day for day in [request["dt"]] if not scope.period.warehouse.has("request_items", day)]:
        return request | {"lacking": not_built({"request_items": old})}
    return _explained(scope, [request])[0]


def _explained(scope: Scope, requests: list[Row]) -> list[Row]:
    days = sorted({request["dt"] for request in requests})
    ids = [request["request_id"] for request in requests]
    items = scope.rows("list_items", "request_items", days=days, request_ids=ids)
    signals, k = signals_of(scope.period.package), scope.period.settings.k
    for item in items:
        item["signals"] = ", ".join(in_words(item, signals))
        item["is_relevant"] = (item["grade"] or 0) > 0
        item["gain"], item["ideal_gain"] = (_gain(item, place, k) for place in ("position", "ideal_position"))
    return [_laid_out(scope, each, [item for item in items if _key(item) == _key(each)]) for each in requests]


def _key(row: Row) -> tuple[date, str]:
    return row["dt"], row["request_id"]


def _gain(item: Row, place: str, k: int) -> float:
    position = item[place]
    return float(item["grade"] / math.log2(position + 1)) if item["is_relevant"] and position and position <= k else 0


def _laid_out(scope: Scope, request: Row, items: list[Row]) -> Row:
    """The warehouse keeps how many items a list had, but the positions of only those that have a signal or a grade.
    The day's counts by position often settle the rest. A position is `filled`, `empty` or `unknown`."""
    known = {item["position"]: item for item in items if item["position"]}
    usage = _usage(scope, request["dt"])[request["model"]]
    shown, used = request["shown"], set(usage["in_some"])
    filled = {*known, *usage["in_all"]} if shown else set()
    if not usage["has_gaps"]:
        used = filled = set(range(1, shown + 1))
    elif len(filled) == shown:
        used = filled
    elif len(used) == shown:
        filled = used
    reach = max(used, default=0)
    length = max([*sorted(used)[:shown], min(reach, scope.period.settings.k), *filled])

    def slot(position: int) -> Row:
        state = "empty" if position not in used else "filled" if position in filled else "unknown"
        return {"position": position, "state": state, "item": known.get(position)}

    wanted = sorted((item for item in items if item["is_relevant"]), key=lambda item: item["ideal_position"])
    return request | {
        "slots": [slot(position) for position in range(1, min(length, _DEEPEST) + 1)],
        "goes_on": reach > min(length, _DEEPEST),
        "known": [item for item in items if item["position"]],
        "wanted": wanted,
        "bounces": [position for position, item in known.items() if item["bounced"]],
        "dcg": math.fsum(item["gain"] for item in items),
        "ideal_dcg": math.fsum(item["ideal_gain"] for item in items),
    }


def _usage(scope: Scope, day: date) -> dict[str, Row]:
    def read() -> dict[str, Row]:
        rows = scope.rows("used_positions", "recommendation_metrics", "daily_positions", days=[day])
        return {row["model"]: row for row in rows}

    return scope.snapshot.remember(("positions", day), read)


def wanted_items(scope: Scope) -> list[Row]:
    days = scope.focus_days
    if not scope.address.query or not all(scope.period.warehouse.has("request_items", day) for day in days):
        return []
    condition, _ = scope.selection.condition([])
    tables = ("recommendation_metrics", "request_items")
    return scope.rows("wanted_items", *tables, days=days, condition=condition, most=_WANTED)
