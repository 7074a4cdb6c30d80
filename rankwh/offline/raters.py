"""Judgments by several raters: whether they share a scale, and what one rater would have said of another's pairs."""

from rankwh.engines.duck import literal
from rankwh.offline.loading import Session
from rankwh.results.errors import InputError

# Fewer shared pairs than this cannot tell what one rater's grades mean to another.
FEWEST_PAIRS = 30
# A rater is on another scale if more than this share of another's grades lies outside their range, beyond chance.
_BEYOND, _CHANCE = 0.2, 0.001


def refuse_other_scales(session: Session, rated: str) -> None:
    """`rated` has query_id, rater and grade."""
    rows = session.engine.rows(session.sql("scales", rated=rated))
    for row in rows:
        chance = (1 - row["beyond"] / (row["pairs"] + row["other_pairs"])) ** row["pairs"]
        if row["beyond"] > _BEYOND * row["other_pairs"] and chance * len(rows) < _CHANCE:
            raise InputError(
                f"the labels are on two scales: {row['rater']} has grades from {row['low']:g} to {row['high']:g}, and "
                f"{row['other']} from {row['other_low']:g} to {row['other_high']:g}. Convert them to one scale."
            )


def shared_pairs(session: Session, own: str, other: str) -> int:
    """`own` has its ids as text."""
    theirs = f"select query_id::text as query_id, item_id::text as item_id from {other}"
    return int(session.engine.value(f"select count(*) from ({theirs}) semi join {own} using (query_id, item_id)"))


def filled(session: Session, own: str, other: str, queries: str, has_draws: bool, is_sample: bool = False) -> str:
    """A query of the own judgments and, in their terms, of the other ones for these `queries`."""
    options = {"has_draws": has_draws or is_sample, "is_sample": is_sample}
    return session.sql("filled", own=own, other=other, queries=queries, columns=session.judged_columns, **options)


def pairs_of(session: Session, rated: str, condition: str = "true") -> str:
    """A query of one row for each pair, from the raters who meet a condition."""
    rows = f"(select * replace (query_id::text as query_id, item_id::text as item_id) from {rated} where {condition})"
    return str(session.package.macros.over_raters(rows, ["query_id", "item_id"], session.judged_columns))


def parties(session: Session, rated: str, most: int = 5) -> dict[str, str]:
    """Each of the busiest raters alone, and all the others without them: how to word it, and the condition."""
    sql = f"select rater from {rated} group by rater order by count(*) desc, rater limit {most}"
    raters = [rater for (rater,) in session.engine.execute(sql)]
    alone = {f"by the labels of {rater} alone": f"rater = {literal(rater)}" for rater in raters}
    others = {f"without the labels of {rater}": f"rater <> {literal(rater)}" for rater in raters}
    return alone | (others if len(raters) > 2 else {})
