"""The queries: all of them, searched, sorted and paged, and how one fares."""

import math

from rankwh.dashboard.address import BadAddress
from rankwh.dashboard.scope import FEW_REQUESTS, Part, Scope
from rankwh.results.errors import suggestion
from rankwh.results.rows import Rows

SORTS = ("traffic", "score")
_ROWS = 50


def queries(scope: Scope) -> Part:
    scope.require_queries()
    address, size = scope.address, scope.most(_ROWS)
    if (sort := address.sort or SORTS[0]) not in SORTS:
        raise BadAddress(f"queries cannot be sorted by '{sort}'. {suggestion(sort, SORTS)}")
    page = "1" if address.format else address.page or "1"
    if not (page.isdecimal() and 0 < len(page.lstrip("0")) < 9):
        raise BadAddress(f"page is '{page}', but it is a number from 1 up.")
    skipped = (int(page) - 1) * size
    rows = _figures(scope, sort=sort, search=(address.search or "").strip(), most=size, skipped=skipped)
    if skipped and not rows:
        raise BadAddress(f"the queries end before page {page}.")
    count = rows[0]["queries"] if rows else 0
    pages = {"page": int(page), "pages": math.ceil(count / size), "first": skipped + 1}
    return {"rows": rows, "count": count, "sort": sort, "sorts": SORTS, **pages}


def one_query(scope: Scope) -> Part:
    """The page's query on the days of its focus."""
    rows = _figures(scope, sort=SORTS[0], search="", most=1, skipped=0)
    return rows[0] if rows else {"requests": 0}


def _figures(scope: Scope, **choices: object) -> Rows:
    selection = scope.selection
    is_redefined = scope.measure.name in selection.redefined(selection.days)
    measure = selection.measure(selection.ndcg) if is_redefined else scope.measure
    sql = selection.package.query("dashboard/queries", measure=measure, few=FEW_REQUESTS, **choices)
    with selection.connect("recommendation_metrics") as engine:
        rows = engine.rows(sql)
    for row in rows if is_redefined else ():
        row["score"] = None
    return rows
