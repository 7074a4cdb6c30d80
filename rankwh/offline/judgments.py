"""Judgments, checked: one row for each item of each query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rankwh.offline.loading import Loaded, Session
from rankwh.offline.raters import refuse_other_scales
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError

RATER = "coalesce(rater, '(none)')"
_TWICE = "group by query_id, item_id having count(*) > 1"


@dataclass(frozen=True)
class Judgments:
    """The checked rows, and their counts. The table judged_queries has a row for each query of the latest."""

    rows: Loaded
    queries: int
    without_relevant: int
    pairs: int
    relevant: int  # of the pairs
    fractions: int  # likewise
    most_relevant: int  # in one query
    has_irrelevant: bool
    rated: str | None = None  # with several raters, the table of each one's grades


def check_judgments(session: Session, rows: Loaded, name: str) -> Judgments:
    """`name` starts those of its tables. A pair with several raters gets the mean of their grades."""
    engine = session.engine
    if missing := [name for name in session.judged_columns if name not in rows.values]:
        raise InputError(
            f"a measure needs the {missing[0]} of each judgment, which {rows.origin} does not hold. "
            f"Give a table with the columns query_id, item_id, grade and {missing[0]}."
        )
    rated = None
    if rows.has_rater and (raters := engine.value(f"select count(distinct {RATER}) from {rows.relation}")) > 1:
        rows = one_row_each(session, rows, rated := f"{name}_rated", by_rater=True)
        refuse_other_scales(session, rated)
        columns = [*rows.values, *(["segment"] if rows.has_segment else [])]
        engine.table(f"{name}_pairs", session.package.macros.over_raters(rated, ["query_id", "item_id"], columns))
        note = f"Raters in {rows.origin}: {raters:,}. A pair's grade is the mean of its raters' grades."
        rows = replace(rows, relation=f"{name}_pairs", notes=[*rows.notes, note])
    elif not rows.is_unique and engine.execute(f"select 1 from {rows.relation} {_TWICE} limit 1"):
        rows = one_row_each(session, rows, f"{name}_pairs", by_rater=False)
    judgments = counted(session, rows)
    if rated:  # A mean may hide the only grades of 0.
        judgments = replace(judgments, rated=rated, has_irrelevant=engine.value(f"select min(grade) <= 0 from {rated}"))
    if rows.queries > judgments.queries:
        note = f"Queries listed without any judgment (left out): {rows.queries - judgments.queries:,}."
        judgments = replace(judgments, rows=replace(rows, notes=[note, *rows.notes]))
    return judgments


def counted(session: Session, rows: Loaded) -> Judgments:
    """Make the table judged_queries, from one row for each pair."""
    session.engine.table("judged_queries", session.sql("judged_queries", judgments=rows.relation))
    [counts] = session.engine.execute(
        "select count(*), count_if(relevant = 0), sum(pairs), sum(relevant), sum(fractions), max(relevant), "
        "max(pairs > relevant) from judged_queries"
    )
    return Judgments(rows, *counts)


def one_row_each(session: Session, rows: Loaded, table: str, *, by_rater: bool) -> Loaded:
    """A judgment that is given twice counts once, and two that differ are refused."""
    keys = ["query_id", "item_id", *(["rater"] if by_rater else [])]
    given = f"(select * replace ({RATER} as rater) from {rows.relation})" if by_rater else rows.relation
    carried = ["segment"] if rows.has_segment else []
    session.engine.table(table, session.package.macros.judged_once(given, keys, list(rows.values), carried))
    for column in rows.values if session.engine.execute(f"select 1 from {table} where is_disputed limit 1") else ():
        if found := session.row(
            "mixed", relation=given, key=", ".join(keys), value=f"coalesce({column}::text, 'none')"
        ):
            low, high = (found[end].removesuffix(".0") for end in ("one", "another"))
            whose = f" from rater '{found['rater']}'" if by_rater else ""
            remedy = " for each rater" if by_rater else ", or name each one's rater in a column called rater"
            raise InputError(
                f"{rows.origin} contradicts itself: item '{found['item_id']}' of query '{found['query_id']}' "
                f"has the {column} {low}, and also {high}{whose}. Keep one judgment of each item{remedy}."
            )
    return replace(rows, relation=table)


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
