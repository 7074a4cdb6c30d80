"""One item, or all with one value of an attribute: its trend, its positions and its queries. Also finding an item."""

from rankwh.dashboard.address import BadAddress
from rankwh.dashboard.data.lines import Line, Lines
from rankwh.dashboard.scope import Part, Scope
from rankwh.results.errors import InputError, suggestion
from rankwh.results.rows import Row

_ROWS, _POSITIONS = 20, 50
_TABLES = ("recommendation_metrics", "request_items")
_CHARTS = {
    "impressions": ("Impressions", "How often it was shown."),
    "click_rate": ("Click rate", "Clicks per impression."),
    "revenue": ("Revenue", "That credited to the lists that showed it."),
    "purchases": ("Purchases", "Those credited to the lists that showed it."),
}


def kind(scope: Scope) -> str:
    """What the address names: item, or an attribute."""
    choices = {name.lower(): name for name in [*scope.period.settings.attributes, "item"]}
    if (by := scope.address.by or "item").lower() not in choices:
        raise BadAddress(f"'{by}' is neither item nor an attribute. {suggestion(by, choices.values())}")
    return choices[by.lower()]


def _subject(scope: Scope) -> dict[str, str | None]:
    if not scope.address.id:
        raise BadAddress("name the item, as in /item?id=ID, or an attribute's value, as in /item?by=brand&id=NAME.")
    by = kind(scope)
    return {"attribute": None if by == "item" else by, "value": scope.address.id, "model": scope.address.model}


def _measured(scope: Scope, rows: list[Row]) -> list[Row]:
    """An outcome that the logs do not record has no value, where a sum would say 0."""

    def read() -> list[str]:
        [counts] = scope.rows("outcomes", "recommendation_metrics", days=scope.selection.days)
        return [name for name, count in counts.items() if name != "requests" and counts["requests"] and not count]

    unknown = dict.fromkeys(scope.remember(("unmeasured", scope.focus), read))
    return [row | unknown for row in rows]


def trend(scope: Scope) -> Part:
    subject, period = _subject(scope), scope.period
    attribute, value = subject["attribute"], scope.address.id or ""
    unfit = period.lacking_attribute(attribute, period.days).get(attribute, []) if attribute else []
    days = [day for day in period.days if period.warehouse.has("request_items", day) and day not in unfit]
    part = {"by": kind(scope), "title": None if attribute else period.titles([value]).get(value)}
    if not days:
        return part | {"lacking": f"These days were built without it. {period.warehouse.rebuild(period.days)}"}
    tables = (*_TABLES, f"daily_{'attribute' if attribute else 'item'}_exposure")
    rows = _measured(scope, scope.rows("item_days", *tables, days=days, **subject))
    if not rows and not part["title"] and not scope.address.model:
        what = f"an item whose {attribute} is" if attribute else "the item"
        raise BadAddress(f"no list of {period.span} showed {what} '{value}'. The Items page can search for one.")
    figures, span = {(row["model"], row["dt"]): row for row in rows}, list(period.span)

    def line(model: str, column: str) -> Line:
        own = [figures.get((model, day), {}) for day in span]
        if column == "click_rate":
            return Line(model, [row.get(column) for row in own], volumes=[row.get("impressions") for row in own])
        ran = scope.days_of[model].intersection(days)
        return Line(model, [row.get(column) or 0 if day in ran else None for day, row in zip(span, own, strict=True)])

    def chart(column: str) -> Part:
        title, text = _CHARTS[column]
        values = Lines(span, [line(model, column) for model in scope.ranked])
        return {"metric": column, "title": title, "text": text, "values": values, "fires": False}

    # Revenue and purchases rise and fall together, so the first that has a value stands for both.
    names = [name for name in _CHARTS if name == "impressions" or any(row[name] for row in rows)]
    return part | {"rows": rows, "charts": [chart(name) for name in names[:3]]}


def places(scope: Scope) -> Part:
    """Where it stood on the days of the focus: by position, by query and, for an attribute, by item."""
    subject, selection = _subject(scope), scope.selection
    attribute, query = subject["attribute"], selection.package.query
    known = [name for name in selection.settings.attributes if name in selection.warehouse.columns("shown_items")]
    cuts = ["position", *["query"] * bool(scope.query_column), *["item_id"] * bool(attribute)]

    def most(cut: str | None) -> int:
        return scope.most(_POSITIONS if cut == "position" else _ROWS)

    try:
        if attribute:
            selection.require_attribute(attribute)
        # The query keeps to the page's model by itself, which spares the tables of items a join each.
        with scope.period.connect(*_TABLES, "shown_items", days=selection.days) as engine:
            engine.table("impressions", query("dashboard/item_impressions", cuts=cuts, known=known, **subject))
            found = {cut: engine.rows(query("dashboard/item_places", cut=cut, most=most(cut))) for cut in [None, *cuts]}
            facts = engine.execute(query("dashboard/item_attributes", known=known)) if known and not attribute else []
    except InputError as error:
        return {"lacking": str(error)}
    by = {cut: _measured(scope, rows) for cut, rows in found.items()}
    if not by[None][0]["impressions"]:
        return {"lacking": f"It was not shown on {scope.focus}."}
    return {
        "whole": by[None][0],
        "attributes": {name: value for name, value in sorted(facts) if value is not None},
        "positions": by["position"],
        "queries": by.get("query"),
        "items": scope.titled(by.get("item_id", [])),
    }


def found_items(scope: Scope) -> list[Row]:
    """The items whose id or title holds the text that is searched for."""
    if not (search := (scope.address.search or "").strip()):
        return []
    choices = {"search": search, "model": scope.address.model, "most": scope.most(_ROWS)}
    return scope.rows("found_items", "daily_item_exposure", "item_titles", days=scope.selection.days, **choices)
