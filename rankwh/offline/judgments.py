"""Judgments, checked: one row for each item of each query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rankwh.offline.loading import Loaded, Session
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError


@dataclass(frozen=True)
class Judgments:
    """The checked rows, and their counts. The table judged_queries has a row for each of their queries."""

    rows: Loaded
    queries: int
    without_relevant: int


def check_judgments(session: Session, rows: Loaded) -> Judgments:
    engine = session.engine
    if missing := [name for name in session.judged_columns if name not in rows.values]:
        raise InputError(
            f"a measure needs the {missing[0]} of each judgment, which {rows.origin} does not hold. "
            f"Give a table with the columns query_id, item_id, grade and {missing[0]}."
        )
    engine.table("judged_queries", session.sql("judged_queries", judgments=rows.relation))
    crowded = f"{rows.relation} where query_id in (select query_id from judged_queries where is_crowded)"
    if engine.execute(f"select 1 from {crowded} group by query_id, item_id having count(*) > 1 limit 1"):
        columns = ", ".join(["query_id", "item_id", *rows.values])
        segment = ", max(segment) as segment" if rows.has_segment else ""
        engine.table("distinct_judgments", f"select {columns}{segment} from {rows.relation} group by {columns}")
        rows = replace(rows, relation="distinct_judgments")
        _refuse_contradictions(session, rows)
    [(queries, without_relevant)] = engine.execute("select count(*), count_if(relevant = 0) from judged_queries")
    if rows.queries > queries:
        note = f"Queries listed without any judgment (left out): {rows.queries - queries:,}."
        rows = replace(rows, notes=[note, *rows.notes])
    return Judgments(rows, queries, without_relevant)


def check_top_grade(session: Session, judgments: Judgments, measures: Sequence[Measure]) -> None:
    """Refuse grades above the top of ERR's scale, which it could not tell apart."""
    for measure in (measure for measure in measures if measure.family == "err"):
        top = session.engine.value(f"select max(grade) from {judgments.rows.relation}")
        scale = measure.arguments.get("max_grade", session.package.macros.about_err()["options"]["max_grade"])
        if top > scale:
            raise InputError(
                f"{judgments.rows.origin} has the grade {top:g}, but {measure.name} takes {scale:g} for the highest. "
                f"Name the top of your scale, as in err(max_grade={top:g})."
            )


def _refuse_contradictions(session: Session, rows: Loaded) -> None:
    for column in rows.values:
        value = f"coalesce({column}::text, 'none')"
        if found := session.row("mixed", relation=rows.relation, key="query_id, item_id", value=value):
            low, high = (found[end].removesuffix(".0") for end in ("one", "another"))
            raise InputError(
                f"{rows.origin} contradicts itself: item '{found['item_id']}' of query '{found['query_id']}' "
                f"has the {column} {low}, and also {high}. Keep one judgment of each item."
            )
