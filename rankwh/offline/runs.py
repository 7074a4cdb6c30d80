"""One run, checked and scored, by the steps of sql/macros/evaluate_steps.sql. Each step's result is a relation."""

from collections.abc import Sequence
from dataclasses import dataclass

from rankwh.offline.judgments import Judgments
from rankwh.offline.loading import Loaded, Session, swapped
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, count_of, listed

# Counting what outranks each relevant item beats sorting up to about this many of them in the mean query, and in any.
_FEW_RELEVANT, _MOST_RELEVANT = 12, 100
# Finding a list's kth score keeps k scores for each list, which pays only for a shallow cutoff.
_SHALLOW = 200


@dataclass(frozen=True)
class Coverage:
    missing: int  # judged queries that the run lacks
    unjudged: int  # queries of the run that have no judgments
    may_repeat: bool  # an item within a list
    repeats: int  # the rows that do


@dataclass(frozen=True)
class Dropping:
    """The items that are taken out of the lists, so that those below move up."""

    unjudged: bool = False
    self_hits: bool = False
    repeats: bool = False  # all but an item's best row


def score_run(
    session: Session,
    run: Loaded,
    judgments: Judgments,
    measures: Sequence[Measure],
    dropping: Dropping,
    lists: str | None = None,
) -> Coverage:
    """Make the table items, which the measures read. It holds until the next run is scored.

    `lists` names a table to keep the ranked items in, judged or not.
    """
    engine, macros, order = session.engine, session.package.macros, run.values[0]
    _meet(session, run, judgments.rows)
    cutoff = macros.deepest_cutoff(measures)
    if order == "score" and (cutoff or 0) > _SHALLOW:
        cutoff = None
    _make_lists(session, order, cutoff)
    if order == "score":
        _refuse_swapped_numbers(session, run, judgments)
    else:
        _refuse_shared_position(session, run)
    [(queries, judged)] = engine.execute(macros.lists_judged("lists", "queries"))
    if not judged:
        raise InputError(
            f"{run.origin} and {judgments.rows.origin} have no query in common: the run has "
            f"{_some(session, 'lists', 'query_id')}, and the judgments {_some(session, 'queries', 'query_id')}.\n"
            "Check that they belong together and spell their ids alike."
        )
    if dropping != Dropping():
        engine.table("kept", session.sql("kept", by_score=order == "score", dropping=dropping))
        engine.view("run", "from kept")
        if order == "score" and cutoff:
            _make_lists(session, order, cutoff)

    whole_list = any(measure.whole_list for measure in measures)
    has_few = judgments.relevant <= _FEW_RELEVANT * judgments.queries and judgments.most_relevant <= _MOST_RELEVANT
    if order == "score" and not (cutoff or whole_list or lists) and has_few:
        ranked = f"({session.sql('ranked_by_counting')})"
    else:
        ranked = _ranked(session, order, cutoff)
    if lists:
        engine.table(lists, session.sql("marked", ranked=ranked, by_score=order == "score"))
        ranked = lists
    # Few runs repeat an item, so a plain join is tried first. A repeat shows there as one row too many.
    items = {"ranked": ranked, "measures": measures, "by_score": order == "score"}
    plain = f"create or replace table items as {session.sql('items', **items, may_repeat=False)}"
    if may_repeat := whole_list or engine.execute(plain) != [(judgments.relevant,)]:
        engine.table("items", session.sql("items", **items, may_repeat=True))
    has_none = dropping.repeats or run.is_unique
    repeats = 0 if has_none else _count_repeats(session, order, may_repeat and not whole_list)
    return Coverage(judgments.queries - judged, queries - judged, may_repeat and not has_none, repeats)


def list_rows(session: Session, run: Loaded) -> None:
    """Make the view listed: every row of the judged queries' lists, with its position."""
    # A row that is merely there twice counts once.
    rows = "distinct query_id::text as query_id, item_id::text as item_id, position"
    ranked = _ranked(session, run.values[0], None)
    session.engine.view("listed", f"select {rows} from {ranked} semi join queries using (query_id)")


def returns_its_queries(session: Session, run: Loaded) -> bool:
    """Whether a tenth of the run's first lists hold their query's own id. Integer ids match by chance."""
    if "item_id" in run.integers:
        return False
    first = f"(select query_id::text as query_id, item_id from {run.relation} limit 20000)"
    own = {query for (query,) in session.engine.execute(f"select query_id from {first} where query_id = item_id")}
    return bool(own) and 10 * len(own) >= session.engine.value(f"select count(distinct query_id) from {first}")


def unmatched_items(session: Session) -> str | None:
    """Why every value is 0, if no item of the run has a judgment."""
    if session.engine.execute("select 1 from run join judged using (query_id, item_id) limit 1"):
        return None
    return (
        f"none of its items is judged for its query: it has {_some(session, 'run', 'item_id')}, "
        f"and the judgments {_some(session, 'judged', 'item_id')}. Check that they spell their ids alike."
    )


def _meet(session: Session, run: Loaded, judgments: Loaded) -> None:
    """Make the views run, whose positions count from 1, judged and queries.

    Ids are text, but two integer columns compare alike, and faster.
    """
    if run.height and judgments.height and run.height != judgments.height:
        raise InputError(
            f"{run.origin} has {count_of(run.height, 'row')}, but {judgments.origin} {judgments.height:,}. "
            "Row n of each is query n, so give them the same rows, as in judgments[user_ids]."
        )
    if judgments.is_numbered and not run.is_numbered:
        raise InputError(
            f"{judgments.origin} names no items, so the ids of {run.origin} cannot meet them. Name each item after "
            "a #, or give as the run a file of scores, one for each of its lines, as LightGBM writes them."
        )
    whole = run.integers & judgments.integers
    query_id, item_id = (name if name in whole else f"{name}::text as {name}" for name in ("query_id", "item_id"))
    order = "score" if run.least_position is None else f"position::integer + {int(run.least_position == 0)} as position"
    session.engine.view("run", f"select {query_id}, {item_id}, {order} from {run.relation}")
    values = ", ".join(judgments.values)
    session.engine.view("judged", f"select {query_id}, {item_id}, {values} from {judgments.relation}")
    session.engine.view("queries", f"select {query_id}, relevant from judged_queries")


def _make_lists(session: Session, order: str, cutoff: int | None) -> None:
    """By score, nothing below a list's `cutoff_score` is within the cutoff."""
    lowest = [f"max(score, {cutoff})[-1] as cutoff_score"] if order == "score" and cutoff else []
    session.engine.table("lists", session.package.macros.result_lists("run", order, beside=lowest))


def _ranked(session: Session, order: str, cutoff: int | None) -> str:
    """By score, only the judged queries' rows are sorted, and only those that can be within the cutoff."""
    rows = "run"
    if order == "score":
        within = " join lists using (query_id) where score >= cutoff_score" if cutoff else ""
        rows = f"(select run.* from run semi join queries using (query_id){within})"
    return f"({session.package.macros.ranked_items(rows, order, cutoff, with_ties=True)})"


def _refuse_shared_position(session: Session, run: Loaded) -> None:
    shared = session.package.macros.shared_positions("run", "lists")
    for query, position, one, another in session.engine.execute(f"{shared} order by all limit 1"):
        raise InputError(
            f"{run.origin} has two items at position {position - (run.least_position == 0)} of query "
            f"'{query}': '{one}' and '{another}'.\n"
            "If they are of two lists, give each list a query_id of its own. "
            "If not, give each item a position of its own, or order by --column score=NAME."
        )


def _count_repeats(session: Session, order: str, has_some: bool) -> int:
    """Counting is slow, so it waits until a relevant item or the run's first rows show a repeat.

    A row that is merely there twice, in one position, is none.
    """
    rows = "*" if order == "score" else "distinct (query_id, item_id, position)"
    count = f"select count({rows}) - count(distinct (query_id, item_id)) from"
    has_some = has_some or session.engine.value(f"{count} (from run limit 50000)")
    return int(session.engine.value(f"{count} run")) if has_some else 0


def _refuse_swapped_numbers(session: Session, run: Loaded, judgments: Judgments) -> None:
    """In two dicts, or two columns called score, only the numbers tell the run from the judgments."""
    rows = judgments.rows
    if run.is_labelled or rows.is_labelled or 3 * judgments.fractions <= 2 * judgments.pairs:
        return
    are_grades = f"select bool_and(score = floor(score) and abs(score) <= 10) and count(*) < {judgments.pairs} from run"
    if session.engine.value(are_grades):
        error = swapped(rows.origin, "judgments", f"it holds fractions, and {run.origin} fewer, whole numbers")
        raise InputError(f"{error}\nIf they are not, give the judgments as a table with a column called grade.")


def _some(session: Session, relation: str, column: str) -> str:
    ids = session.engine.execute(f"select distinct {column} from {relation} order by {column} limit 3")
    return listed(f"'{each}'" for (each,) in ids)
