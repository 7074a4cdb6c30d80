"""`rankwh explain`: how a list came by its score. The pages draw their lists from the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rankwh.engines.duck import literal
from rankwh.package.days import Day, Span
from rankwh.package.measures import Measure
from rankwh.package.signals import Signal, in_words, signals_of
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.settings import Config, Settings

_ARITHMETIC = ("gain", "discount", "discounted_gain", "ideal_position", "ideal_gain")


@dataclass(frozen=True)
class Explained:
    items: list[Row]  # each position, and then the relevant items that were not shown
    dcg: float  # at k, like the next
    ideal_dcg: float


def explain(date: Day, request_id: str, *, config: Config = "rankwh.toml") -> Rows:
    """One list, position by position: its signals, attributes, grade, gain and ideal position."""
    selection = Selection.open(config).asked_for(Span.parse(date))
    request = find_request(selection, request_id)
    selection = selection if selection.settings.surfaces is None else selection.on(request["surface"])
    settings, [found] = selection.settings, explained(selection, [request])
    score = f"{found.dcg:.4f} / {found.ideal_dcg:.4f}"
    user, device = request["user_id"], request.get("device_id")
    who = f"{user}{_aside(' (device {})', device)}" if user else _aside("device {}", device) or "an unknown user"
    when = f"{request['ts']:%Y-%m-%d %H:%M:%S} UTC"
    notes = [
        f"Model {request['model']} showed this{_aside(' on {}', selection.surface)} to {who} at {when}.",
        f"{selection.ndcg} = {score} = {request['ndcg']:.4f}" if found.ideal_dcg else "Nothing in it is relevant.",
        ", ".join(f"{measure.name} {value:.4f}" for measure, value in values_of(selection, request)),
    ]
    if settings.grades.formula and not settings.judgments:
        notes.insert(1, f"The grades follow the formula: {' '.join(settings.grades.formula.split())}")
    notes += [f"Matched at position {position}: {ways}." for position, ways in _matched(selection, request)]
    title = ["title"] * ("title" in selection.warehouse.columns("daily_item_exposure"))
    columns = [
        "position",
        "item_id",
        *title,
        "signals",
        *["attributes"] * bool(settings.attributes),
        "grade",
        *_ARITHMETIC,
    ]
    notes += selection.notes
    return Rows(({name: item[name] for name in columns} for item in found.items), columns, notes)


def _aside(form: str, value: str | None) -> str:
    return form.format(value) if value else ""


def find_request(selection: Selection, request_id: str) -> Row:
    """A request's row of recommendation_metrics. If there is none, the error says what became of it."""
    named = f"request_id = {literal(request_id)}"
    with selection.warehouse.connect(["recommendation_metrics"], selection.days) as engine:
        for request in engine.rows(f"select * from recommendation_metrics where {named} order by dt desc limit 1"):
            return request
    with selection.warehouse.connect(["recommendation_metrics", "rejected_rows"], selection.span.widened(1, 1)) as near:
        if reason := near.value(f"select min(reason) from rejected_rows where {named} and input = 'impressions'"):
            raise InputError(f"request '{request_id}' is rejected: {reason}. See rejected_rows.")
        days = [day for (day,) in near.execute(f"select dt from recommendation_metrics where {named} order by dt")]
    advice = f"It is on {listed(days)}." if days else "Check the id and the date."
    raise InputError(f"there is no request '{request_id}' on {selection.span}. {advice}")


def values_of(selection: Selection, request: Row) -> list[tuple[Measure, float]]:
    """The measures that have a value for a request, and meant then what they mean now."""
    redefined = selection.redefined([request["dt"]])
    values = [(each, request[each.column]) for each in selection.measures if each.name not in redefined]
    return [(measure, value) for measure, value in values if value is not None]


def explained(selection: Selection, requests: Sequence[Row]) -> list[Explained]:
    """Each of these requests, which have a `dt` and a `request_id`."""
    settings, signals = selection.settings, signals_of(selection.package)
    attributes = [name for name in settings.attributes if name in selection.warehouse.columns("shown_items")]
    ids = [request["request_id"] for request in requests]
    sql = selection.package.query("drilldown/list_items", request_ids=ids, attributes=attributes)
    with selection.connect("shown_items", "request_items", days={request["dt"] for request in requests}) as engine:
        rows = engine.rows(sql)
    titles = selection.titles(row["item_id"] for row in rows)

    def one(request: Row) -> Explained:
        own = (row for row in rows if (row["dt"], row["request_id"]) == (request["dt"], request["request_id"]))
        items = [_described(row, signals, settings) | {"title": titles.get(row["item_id"])} for row in own]
        dcg, ideal_dcg = (
            math.fsum(item[gain] for item in items if item[place] and item[place] <= settings.k)
            for place, gain in [("position", "discounted_gain"), ("ideal_position", "ideal_gain")]
        )
        return Explained(items, dcg, ideal_dcg)

    return [one(request) for request in requests]


def _matched(selection: Selection, request: Row) -> list[tuple[int, str]]:
    """How the events of each position found it, as in "click, cart by request id; purchase by user id"."""
    if "matched_by" not in selection.warehouse.columns("credited_events"):
        return []
    with selection.warehouse.connect(["credited_events"], [request["dt"]]) as engine:
        return engine.execute(selection.package.query("drilldown/matched", request_id=request["request_id"]))


def _described(row: Row, signals: list[Signal], settings: Settings) -> Row:
    place = ["repeat"] if row["rankwh_is_repeat"] else ["not shown"] if row["position"] is None else []
    known = {name: value for name in settings.attributes if (value := row.get(name)) is not None}
    facts = (f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}" for name, value in known.items())
    return {
        **{name: row[name] for name in ("position", "item_id", "bounced")},
        "signals": ", ".join([*place, *in_words(row, signals)]),
        "attributes": ", ".join(facts),
        "known": known,
        "grade": row["grade"] if settings.judgments else row["grade"] or 0.0,
        **{name: row[f"rankwh_{name}"] for name in _ARITHMETIC},
    }
