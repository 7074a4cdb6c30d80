"""`rankwh agreement`: how far raters agree, and where they do not."""

from collections.abc import Mapping
from typing import Any

from rankwh.engines.duck import literal
from rankwh.offline.judgments import one_row_each
from rankwh.offline.loading import Loaded, Session
from rankwh.offline.opening import check_count, open_session
from rankwh.offline.raters import FEWEST_PAIRS, refuse_other_scales
from rankwh.offline.sources import named_runs, read
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Rows


def agreement(
    judgments: Any,
    *,
    disagreements: int | None = None,
    grades: str | Mapping[Any, float] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
) -> Rows:
    """For each two raters who share a pair: Cohen's kappa, its quadratic form, and b's mean grade less a's.

    `judgments` are as for `evaluate`, with a `rater` column. They may also be a list or a dict of several, and each
    that has no such column is then one rater. `disagreements` gives that many of the most disputed pairs instead.
    """
    if disagreements is not None:
        check_count("--disagreements", disagreements)
    with open_session(Package(), (), grades, columns, encoding) as session:
        engine = session.engine
        notes = _read(session, named_runs(judgments, "judgments"))
        raters = [rater for (rater,) in engine.execute("select distinct rater from rated order by rater")]
        if len(raters) < 2:
            raise InputError(
                f"the judgments have one rater, {raters[0]}. Give a file for each rater, or a table with a column "
                "called rater; name another column with --column rater=NAME."
            )
        refuse_other_scales(session, "rated")
        if not (rows := engine.rows(session.sql("agreement"))):
            raise InputError(
                f"the raters {listed(raters)} have no pair in common. Have them label some of the same pairs, and "
                "check that they spell their ids alike."
            )
        if alone := sorted(set(raters) - {row[side] for row in rows for side in "ab"}):
            notes.append(f"No pair in common with any other rater: {listed(alone)}. Give them some of the same pairs.")
        elif len(rows) < len(raters) * (len(raters) - 1) / 2:
            notes.append("Two raters who have no pair in common have no row.")
        if disagreements:
            rows = engine.rows(session.sql("disputed", most=disagreements))
            notes.append("These are the pairs whose raters are furthest apart." if rows else "The raters never differ.")
        else:
            notes.append(
                "A kappa of 1 is full agreement, and 0 is that of chance. The difference is b's mean less a's."
            )
            if few := [f"{row['a']} and {row['b']}" for row in rows if row["pairs"] < FEWEST_PAIRS]:
                notes.append(f"Too few pairs for a steady kappa (under {FEWEST_PAIRS}): {listed(few)}.")
        return Rows(rows, rows.columns, notes)


def _read(session: Session, sources: Mapping[str, Any]) -> list[str]:
    """Make the table rated, and return the notes."""
    engine, notes = session.engine, list[str]()
    engine.execute("create table given (query_id text, item_id text, rater text, grade double)")
    origins = []
    for name, source in sources.items():
        rows = read(session, source, f"the {name} argument", "judgments")
        rater = f"coalesce(rater, {literal(name)})" if rows.has_rater else literal(name)
        engine.execute(f"insert into given select query_id, item_id, {rater}, grade from {rows.relation}")
        notes += rows.notes
        origins.append(rows.origin)
    one_row_each(session, Loaded("given", " with ".join(origins), ["grade"]), "rated", by_rater=True)
    return notes
