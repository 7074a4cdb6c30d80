"""Why a run changed: the queries that moved, one query's lists, and what to label next."""

from collections.abc import Sequence

from rankwh.engines.duck import literal
from rankwh.offline.gradings import depth_of
from rankwh.offline.scorer import Scorer
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, suggestion
from rankwh.results.rows import Row, Rows, readable

_CANDIDATES = 10_000


def changed_queries(scorer: Scorer, most: int) -> Rows:
    """For each later run, the queries on which the first measure moved most, up or down."""
    session, measure = scorer.session, scorer.per_list[0]
    (first, baseline), *others = scorer.scores.items()
    rows = []
    for name, scores in others:
        moved = session.engine.rows(
            session.sql("differences", baseline=scorer.segmented(baseline), other=scores, measure=measure, most=most)
        )
        rows += [{"run": name, "measure": measure.name, **row} for row in moved]
    columns = ["run", *scorer.segment, "query_id", "measure", "baseline", "value", "difference"]
    note = (
        f"These are the queries whose {measure.name} moved most from {first}."
        if rows
        else f"No query's {measure.name} moved."
    )
    return Rows(({name: row[name] for name in columns} for row in rows), columns, [*scorer.notes, note])


def rows_to_show(measures: Sequence[Measure], explain: str | int | None, unjudged: int | None) -> str | None:
    """What `explanation` or `worth_labelling` needs of each run, as a condition for the Scorer."""
    if explain is not None:
        return f"query_id = {literal(explain)}"
    return f"position <= {_depth(measures)} and judged.grade is null" if unjudged else None


def explanation(scorer: Scorer, query: str) -> Rows:
    """One query's lists side by side, and the best order that its judgments allow.

    It has every position within the cutoff; below it, those where a run has a relevant item.
    """
    engine = scorer.session.engine
    if not (ideal := engine.rows(scorer.session.sql("ideal_list", query=query, judged=scorer.labels.best))):
        known = engine.execute(f"select query_id::text from queries order by 1 limit {_CANDIDATES}")
        raise InputError(f"the query '{query}' has no judgments. {suggestion(query, (each for (each,) in known))}")
    shown = engine.rows("from shown")
    found = {item["position"] for item in shown if (item["grade"] or 0) > 0}
    lists = {(f"{run} item", f"{run} grade"): [item for item in shown if item["run"] == run] for run in scorer.scores}
    lists["ideal_item", "ideal_grade"] = [item for item in ideal if item["grade"] > 0]
    columns = ["position", *(name for pair in lists for name in pair)]
    rows: dict[int, Row] = {}
    for (item_column, grade_column), items in lists.items():
        for item in items:
            if (position := item["position"]) <= _depth(scorer.measures) or position in found:
                row = rows.setdefault(position, dict.fromkeys(columns) | {"position": position})
                row |= {item_column: item["item_id"], grade_column: item["grade"]}
    notes = [
        f"{run}: " + ", ".join(f"{row['measure']} {readable(row['value'])}" for row in values) + "."
        for run in scorer.scores
        if (values := scorer.values_of(run, query))
    ]
    return Rows(map(rows.__getitem__, sorted(rows)), columns, [*notes, "An item with no grade is unjudged."])


def worth_labelling(scorer: Scorer, most: int) -> Rows:
    """The items without a judgment that the runs place highest, and so most affect their figures."""
    rows = scorer.session.engine.rows(scorer.session.sql("worth_labelling", most=most))
    total = scorer.session.engine.value("select count(distinct (query_id, item_id)) from shown")
    note = f"Unjudged items in the top {_depth(scorer.measures)} of a judged query: {total:,}."
    return Rows(rows, rows.columns, [*scorer.notes, note])


def _depth(measures: Sequence[Measure]) -> int:
    return depth_of(measures[0])
