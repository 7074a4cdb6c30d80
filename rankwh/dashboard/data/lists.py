"""Single lists: the worst of a page, one in full, and the items that a query's users wanted."""

from operator import itemgetter

from rankwh.dashboard.address import BadAddress
from rankwh.dashboard.data.day import blamed
from rankwh.dashboard.scope import Part, Scope, blamed_on_the_address
from rankwh.exploring.explaining import Explained, explained, find_request, values_of
from rankwh.exploring.worst import worst_lists
from rankwh.results.errors import InputError
from rankwh.results.rows import Row
from rankwh.selection.statuses import PUBLISHED

_WORST, _WORST_IN_A_PLACE, _WANTED = 4, 8, 10
# How many of a list's positions are drawn as boxes, and how many get a row.
_DEEPEST, _MOST_ROWS = 60, 1_000


def worst(scope: Scope) -> Part:
    """The page's worst lists. On a day with an alert, they come from the segment and model that it points to."""
    narrowed = blamed(scope)
    most = scope.most(_WORST_IN_A_PLACE if scope.place else _WORST)
    try:
        requests = worst_lists(narrowed.selection, most, could_be_better=True)
        if not requests and narrowed is not scope:
            # An alert may mean that nothing there was wanted at all.
            requests = worst_lists(narrowed.selection, most)
        drawn = _drawn(scope, requests) if requests and not scope.address.format else requests
    except InputError as error:
        return {"lacking": str(error)}
    if not requests:
        return {"lacking": _why_none(scope)}
    return {"lists": drawn, "narrowed": None if narrowed is scope else narrowed}


def _why_none(scope: Scope) -> str:
    """Lists that hold nothing, or nothing relevant, have no better order either, and are far from well."""
    with scope.selection.connect("recommendation_metrics") as engine:
        [(requests, shown, best)] = engine.execute("select count(*), max(shown), max(ndcg) from recommendation_metrics")
    if not shown:
        return f"On {scope.focus}, {'every list was empty' if requests else 'there were no requests'}."
    unscored = " A list whose query has no judgments is not scored." if scope.period.settings.judgments else ""
    if not best:
        return f"On {scope.focus}, no list had a relevant item, so none has a better order.{unscored}"
    return f"On {scope.focus}, no list with a relevant item could have been ordered better.{unscored}"


def one_list(scope: Scope) -> Part:
    request_id = scope.address.request
    if not request_id:
        raise BadAddress("name the list, as in /list?date=2023-07-15&request=ID.")
    selection = scope.period.during(scope.focus, PUBLISHED)
    with blamed_on_the_address():
        request = find_request(selection, request_id)
    request["values"] = values_of(selection, request)
    try:
        return _drawn(scope, [request])[0]
    except InputError as error:
        return request | {"lacking": str(error)}


def _drawn(scope: Scope, requests: list[Row]) -> list[Row]:
    def laid_out(request: Row, found: Explained) -> Row:
        items = found.items
        shown = {item["position"]: item for item in items if item["position"]}
        wanted = (item for item in items if item["ideal_position"])
        last = max(shown, default=0)
        return request | {
            "rows": items,
            "slots": {position: shown.get(position) for position in range(1, min(last, _DEEPEST) + 1)},
            "goes_on": last > _DEEPEST,
            "positions": list(shown.values())[:_MOST_ROWS],
            "wanted": sorted(wanted, key=itemgetter("ideal_position")),
            "bounces": [position for position, item in shown.items() if item["bounced"]],
            "dcg": found.dcg,
            "ideal_dcg": found.ideal_dcg,
        }

    return list(map(laid_out, requests, explained(scope.period.during(scope.focus, PUBLISHED), requests)))


def wanted_items(scope: Scope) -> list[Row]:
    selection = scope.selection
    if not scope.address.query or not all(selection.warehouse.has("request_items", day) for day in selection.days):
        return []
    with selection.connect("request_items") as engine:
        return scope.titled(engine.rows(selection.package.query("dashboard/wanted_items", most=scope.most(_WANTED))))
