"""The parts of the page about the lists themselves: positions, exposure and the worst of the day."""

from rankwh.dashboard import charts
from rankwh.dashboard.scope import Part, Scope
from rankwh.results import Row, Rows
from rankwh.signals import in_words, signals_of
from rankwh.warehouse.built import not_built

_TOP, _DEEPEST = 3, 50
_WORST, _ITEMS = 4, 4


def positions(scope: Scope) -> Part:
    rows = scope.rows("positions", "daily_positions", deepest=_DEEPEST)
    if not any(row["click_rate"] for row in rows):
        return {"lacking": f"Nothing in the first {_DEEPEST} positions was clicked, or the logs have no clicks."}
    lines = _lines(scope, rows, "position", "click_rate")
    tops = {row["model"]: row for row in rows if row["position"] <= _TOP}
    return {
        "top": _TOP,
        "svg": charts.by_position(list(lines.values())),
        "models": {model: tops.get(model) for model in lines},
    }


def exposure(scope: Scope) -> Part:
    period = scope.period
    with period.warehouse.connect(["daily_exposure", "daily_item_exposure"], [scope.day]) as engine:
        figures = {row["model"]: row for row in engine.rows("select * from daily_exposure")}
        points = engine.rows(period.package.query("dashboard/exposure_curve"))
    if not (lines := _lines(scope, points, "catalogue_share", "impression_share")):
        return {"lacking": f"No item was shown on {scope.day}."}
    return {"svg": charts.concentration(list(lines.values())), "models": {model: figures[model] for model in lines}}


def _lines(scope: Scope, rows: list[Row], x: str, y: str) -> dict[str, charts.Line]:
    return {
        model: charts.Line(colour, [row[x] for row in own], [row[y] for row in own])
        for model, colour in scope.colours.items()
        if (own := [row for row in rows if row["model"] == model])
    }


def worst(scope: Scope) -> Part:
    period = scope.period
    if period.warehouse.days_without("request_items", [scope.day]):
        return {"lacking": not_built({"request_items": [scope.day]})}
    with period.warehouse.connect(["recommendation_metrics", "request_items"], [scope.day]) as engine:
        requests = engine.rows(period.package.query("dashboard/worst_lists", most=_WORST))
        if not requests:
            return {"lacking": f"On {scope.day}, no list with a relevant item could have been ordered better."}
        ids = [request["request_id"] for request in requests]
        items = engine.rows(period.package.query("dashboard/list_items", request_ids=ids))
    signals = signals_of(period.package)
    items = Rows(item | {"signals": ", ".join(in_words(item, signals))} for item in items)
    return {"lists": [_explained(request, items) for request in requests]}


def _explained(request: Row, items: list[Row]) -> Row:
    own = [item for item in items if item["request_id"] == request["request_id"]]
    shown = {item["position"]: item for item in own if item["position"]}
    length = min(_DEEPEST, max([request["shown"], *shown]))
    wanted = sorted((item for item in own if (item["grade"] or 0) > 0), key=lambda item: item["ideal_position"])
    return request | {
        "positions": [shown.get(position) for position in range(1, length + 1)],
        "wanted": wanted[:_ITEMS],
        "more": len(wanted[_ITEMS:]),
        "bounces": [position for position, item in shown.items() if item["bounced"]],
    }
