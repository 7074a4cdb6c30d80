"""The queries: all of them, searched, sorted and paged, and how one fares."""

import itertools
import math
from dataclasses import replace

from rankwh.counterfactual.opportunities import find_opportunities
from rankwh.dashboard.address import BadAddress
from rankwh.dashboard.scope import FEW_REQUESTS, Part, Scope
from rankwh.package.days import Span
from rankwh.results.errors import InputError, suggestion
from rankwh.results.rows import Row, Rows
from rankwh.selection.statuses import SOUND

SORTS = ("traffic", "score", "opportunity")
GAINS = ("gain", "ci_low", "ci_high", "revenue_gain", "revenue_low", "revenue_high", "result", "promote")
_ROWS = 50
# One day seldom shows a gain, so as many are read as a page has the time for.
_GAIN_DAYS, _GAIN_REQUESTS = 28, 500_000


def queries(scope: Scope) -> Part:
    scope.require_queries()
    address, size = scope.address, scope.most(_ROWS)
    if (sort := address.sort or SORTS[0]) not in SORTS:
        raise BadAddress(f"queries cannot be sorted by '{sort}'. {suggestion(sort, SORTS)}")
    page = "1" if address.format else address.page or "1"
    if not (page.isascii() and page.isdigit() and len(page) < 9 and int(page)):
        raise BadAddress(f"page is '{page}', but it is a number from 1 up.")
    gains = Rows()
    if sort == "opportunity":
        scope = replace(scope, focus=_gain_days(scope), accepted=SOUND)
        try:
            gains = _gains(scope)
        except InputError as error:
            return {"lacking": f"There is no estimate: {error}", "sort": sort, "sorts": SORTS}
    skipped, search = (int(page) - 1) * size, (address.search or "").strip()
    rows = _figures(scope, sort, search, [row["query"] for row in gains if row["promoted"]], size, skipped)
    if skipped and not rows:
        raise BadAddress(f"the queries end before page {page}.")
    count = rows[0]["queries"] if rows else 0
    return {
        "rows": _with_gains(scope, rows, gains) if sort == "opportunity" else rows,
        "notes": gains.notes,
        "span": scope.focus,
        "count": count,
        "sort": sort,
        "sorts": SORTS,
        "page": int(page),
        "pages": math.ceil(count / size),
    }


def one_query(scope: Scope) -> Part:
    """The page's query on the days of its focus."""
    return next(iter(_figures(scope, SORTS[0], "", [], 1, 0)), {"requests": 0})


def _figures(scope: Scope, sort: str, search: str, ranked: list[str], most: int, skipped: int) -> list[Row]:
    selection = scope.selection
    choices = {"sort": sort, "search": search, "ranked": ranked, "most": most, "skipped": skipped}
    sql = selection.package.query("dashboard/queries", measure=scope.measure, few=FEW_REQUESTS, **choices)
    with selection.connect("recommendation_metrics") as engine:
        rows = engine.rows(sql)
    is_redefined = scope.measure.name in selection.redefined(selection.days)
    return [row | {"score": None} for row in rows] if is_redefined else rows


def _gain_days(scope: Scope) -> Span:
    if scope.address.is_range:
        return scope.span
    runs = scope.period.runs
    days = [day for day in reversed(scope.period.days) if (scope.day - day).days < _GAIN_DAYS]
    totals = itertools.accumulate(runs[day]["requests"] for day in days)
    return Span(min([scope.day, *(day for day, n in zip(days, totals, strict=True) if n <= _GAIN_REQUESTS)]), scope.day)


def _gains(scope: Scope) -> Rows:
    def find() -> Rows:
        # The curve needs the shuffled model's lists, so the selection is not narrowed to the page's model.
        selection = scope.period.asked_for(scope.focus, SOUND).having(scope.place)
        return find_opportunities(selection, scope.address.model)

    return scope.remember(("gains", scope.focus, scope.address.model, tuple(scope.place.items())), find)


def _with_gains(scope: Scope, rows: list[Row], gains: Rows) -> list[Row]:
    known = {row["query"]: row for row in gains}
    found = [row | {name: known.get(row["query"], {}).get(name) for name in (*GAINS, "promoted")} for row in rows]
    titles = scope.selection.titles(item for row in found for item, _ in row["promoted"] or ())
    return [
        row | {"promoted": [(item, titles.get(item), position) for item, position in row["promoted"] or ()]}
        for row in found
    ]
