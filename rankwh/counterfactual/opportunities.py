"""`rankwh opportunities`: the queries whose better order would earn most, and the items to move up.

Users are split in two. Each half finds the buried items, and their moves are replayed on the other half, so that
noise cannot both choose an order and vouch for it.
"""

from collections import defaultdict

import numpy as np

from rankwh.counterfactual.checks import Check
from rankwh.counterfactual.click_model import ClickModel
from rankwh.counterfactual.curves import Curve, arrays, offer_curves
from rankwh.counterfactual.estimates import Bounds, bounds, changes_under, spanning
from rankwh.counterfactual.history import History, open_history, select
from rankwh.counterfactual.plausible import LEAST_EXPONENT
from rankwh.package.days import Day
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.settings import Config, load_settings
from rankwh.statistics.significance import FEWEST_USERS

_FIGURES = ("gain", "ci_low", "ci_high", "revenue_gain", "revenue_low", "revenue_high")
_SUBJECTS = {"query": ("query",), "item": ("item_id", "title", "query")}
# One item is clearly better than another if their clicks for each look are this many standard errors of each apart.
_ERRORS = 1
# With fewer clicks in a half an item could show no gain, so it is pooled with the like at its position.
_FEWEST_CLICKS = 5
# An item's clicks for each look are drawn toward its query's mean, with the weight of this many clicks.
_PRIOR = 2
_MOST_PROMOTED = 3
# Unless the settings give a limit, the engine spills to disk past this, so that the command stays within 2 GB.
_MEMORY = "1200MB"


def opportunities(
    date: Day,
    to: Day | None = None,
    *,
    where: str | None = None,
    surface: str | None = None,
    model: str | None = None,
    by: str = "query",
    top: int = 20,
    config: Config = "rankwh.toml",
) -> Rows:
    """The `top` queries by the clicks a day that a better order would add, with the items to move up.

    With `by="item"`, a row is an item, and its gain is that of moving it alone wherever it is buried.
    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    if by not in _SUBJECTS:
        raise InputError(f"--by is query or item, and not '{by}'.")
    if top < 1:
        raise InputError("--top is a number of rows from 1 up.")
    settings = load_settings(config)
    settings = settings.model_copy(update={"memory_limit": settings.memory_limit or _MEMORY})
    rows = find_opportunities(select(date, to, where, surface, model, settings), model, by, top)
    return Rows(({name: row[name] for name in rows.columns} for row in rows), rows.columns, rows.notes)


def find_opportunities(
    selection: Selection, model: str | None = None, by: str = "query", top: int | None = None
) -> Rows:
    """Beside its columns, a row has `promoted`: the items, or queries, that `promote` names, with their positions."""
    with open_history(selection) as history:
        models = history.ranked_models(model)
        queries = _choose_queries(history, models, by)
        clicks = ClickModel.of(history, models)
        # An item that is buried under the flattest plausible curve is buried under them all.
        curves = [*[Curve.power(LEAST_EXPONENT, history.depth)] * bool(clicks.plausible), clicks.curve]
        _find_moves(history, models, by, curves[0])
        _value_moves(history, curves, clicks.check)
        rows = history.engine.rows(history.sql("opportunities", by=by, top=top, most=_MOST_PROMOTED, figures=_FIGURES))
        found = history.engine.value("select count(*) from gains where ci_low > 0")
        has_revenue = history.engine.value("select bool_or(has_revenue) from queries")
    _word(selection, rows, by, has_revenue)
    notes = [*history.notes, queries, *_explained(history, clicks, by, found, rows)]
    return Rows(rows, [*_SUBJECTS[by], "requests", *_FIGURES, "result", "promote"], notes)


def _choose_queries(history: History, models: list[str], by: str) -> str:
    """Make `queries`, and say what they cover. Lists that never have a query count as one."""
    engine = history.engine
    if not engine.value("select exists (from requests where query is not null)"):
        if by == "query":
            raise InputError(
                f"no list of {history.span} has a query. Use --by item; or map one under [impressions.columns], "
                'as query = "…", and build the days again.'
            )
        engine.view("searches", "select * replace ('' as query) from requests")
    else:
        engine.view("searches", "select * from requests")
    engine.table("queries", history.sql("queries", models=models, fewest=FEWEST_USERS), row_key="query_key")
    [(count, requests, named)] = engine.execute("select count(*), sum(requests), max(query) from queries")
    if not count:
        raise InputError(
            f"no query has {FEWEST_USERS} requests to {listed(models)} on {history.span}, which it takes to judge one. "
            "Add days."
        )
    judged = f"Judged: {count_of(requests, 'request')} to {listed(models)} on {history.span}"
    if not named:
        return f"{judged}."
    return (
        f"{judged}, for the {count:,} {'query that has' if count == 1 else 'queries that have'} {FEWEST_USERS} "
        f"requests or more. They are {requests / history.lists_of(models):.0%} of the lists."
    )


def _find_moves(history: History, models: list[str], by: str, curve: Curve) -> None:
    """Make `rates`, which says what each half learnt, and `moves`, with what that does to the other half's clicks."""
    engine, has_gaps = history.engine, history.has_gaps(models)
    history.read_items()
    curve.offer(engine)
    history.fill("halves", "halves", models=models)
    engine.view("lists", "select rowid as list_key, * from halves")
    history.fill("earned", "earned")
    engine.table("tracked", history.sql("tracked", fewest=_FEWEST_CLICKS))
    history.fill("tallies", "tallies")
    engine.table("rates", history.sql("rates", errors=_ERRORS, prior=_PRIOR))
    history.fill("moves", "promotions", by=by, has_gaps=has_gaps)
    engine.table("move_totals", history.sql("move_totals", key="subject"))


def _value_moves(history: History, curves: list[Curve], check: Check) -> None:
    """Make `gains`, with the figures of each subject that has moves. The first curve gives the estimates."""
    cases: dict[str, list[Bounds]] = defaultdict(list)
    for curve in curves:
        for metric, by_scale in _gains_under(history, curve, check).items():
            cases[metric] += by_scale
    [subjects] = arrays(history.engine, "select distinct subject from move_totals order by subject")
    clicks, revenue = (spanning(cases[metric], check.least) for metric in ("clicks", "revenue"))
    figures = np.vstack([*clicks, *revenue]) / len(history.selection.days)
    columns = {"subject": subjects, "is_buried": spanning(cases["unscaled"]).low > 0}
    history.engine.connection.register("offered_gains", columns | dict(zip(_FIGURES, figures, strict=True)))
    history.engine.table("gains", "select * from offered_gains")


def _gains_under(history: History, curve: Curve, check: Check) -> dict[str, list[Bounds]]:
    """For clicks and for revenue, the subjects' gains at each scale. `unscaled` has the clicks before the check."""
    engine, k = history.engine, history.settings.k
    curve.offer(engine)
    columns = arrays(engine, history.sql("subject_sums", k=k))
    # Each has a row for each subject, and a column for each half.
    users, clicks, revenue, worth, click_squares, products, revenue_squares = np.reshape(columns, (7, -1, 2))
    resampled = dict.fromkeys(("clicks", "revenue"), np.zeros(0))
    if len(curve.jackknife):
        offer_curves(engine, curve.jackknife)
        resampled = changes_under(engine, history.package, k, keys=["subject"])
    by_bucket = {key: resampled[key].reshape(len(curve.jackknife), len(users)) for key in ("clicks", "revenue")}

    def gains(metric: str, scale: float, check: Check) -> Bounds:
        of_revenue, of_click = (1, worth) if metric == "revenue" else (0, np.ones_like(worth))
        of_clicks = 1 - of_revenue - (1 - scale) * of_click
        squares = of_revenue * (revenue_squares + 2 * of_clicks * products) + of_clicks**2 * click_squares
        # Each half values what the other chose, so their errors may move together, and are added in full.
        return bounds(
            (of_revenue * revenue + of_clicks * clicks).sum(axis=1),
            np.sqrt(squares.clip(min=0)).sum(axis=1) ** 2,
            np.maximum(users.sum(axis=1) - 1, 1),
            check.resampled(scale, by_bucket[metric], of_click[:, 0] * by_bucket["clicks"]),
        )

    found = {metric: [gains(metric, scale, check) for scale in check.scales(metric)] for metric in by_bucket}
    return found | {"unscaled": [gains("clicks", 1, Check())]}


def _word(selection: Selection, rows: list[Row], by: str, has_revenue: bool) -> None:
    named = [row["item_id"] for row in rows] if by == "item" else [item for row in rows for item, _ in row["promoted"]]
    titles = selection.titles(named)
    for row in rows:
        row |= {"title": titles.get(row["item_id"])} if by == "item" else {}
        row |= {} if has_revenue else dict.fromkeys(_FIGURES[3:])
        places = []
        for name, position in row["promoted"]:
            if by == "item":
                places.append(f"for '{name}' from {position}" if name else f"from {position}")
            else:
                places.append(f"{f'{titles[name]} ({name})' if name in titles else name} from {position}")
        row["promote"] = "; ".join(places) or None


def _explained(history: History, clicks: ClickModel, by: str, found: int, rows: list[Row]) -> list[str]:
    notes = [] if history.has_clicks else ["The logs have no clicks, so a gain is in items with a grade."]
    if clicks.plausible and any(row["promote"] for row in rows):
        notes.append("A gain is the least that the logs allow, and only ranks the rows. Read its interval.")
    if losing := sum(bool(row["promote"]) and (row["revenue_high"] or 0) < 0 for row in rows):
        notes.append(f"In {losing:,} of these rows the new order loses revenue: the items draw clicks, but sell less.")
    if not found:
        return [*notes, f"No {by} has a clear gain. More days may show one."]
    subjects = count_of(found, "item") if by == "item" else f"{found:,} {'query' if found == 1 else 'queries'}"
    return [*notes, f"A clear gain: {subjects}. Only an experiment shows what a new order does."]
