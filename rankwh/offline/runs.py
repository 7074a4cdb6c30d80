"""One run, checked and scored. Only the rows that can change a measure are ranked."""

from collections.abc import Sequence
from dataclasses import dataclass

from rankwh.offline.judgments import Judgments
from rankwh.offline.loading import Loaded, Session, swapped
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, count_of, listed

# Counting what outranks each relevant item beats sorting up to about this many of them a query.
_FEW_RELEVANT = 8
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
    _meet(session, run, judgments.rows)
    cutoff = deepest_cutoff(measures)
    whole_list = any(measure.whole_list for measure in measures)
    ranks_all = whole_list or bool(lists)
    if by_score := run.values[0] == "score":
        _rank_by_score(session, cutoff, ranks_all)
        _refuse_swapped_numbers(session, run, judgments.rows)
    else:
        _rank_by_position(session, run, cutoff)
    [(queries, judged)] = session.engine.execute(
        "select count(*), count(relevant) from lists left join queries using (query_id)"
    )
    if not judged:
        raise InputError(
            f"{run.origin} and {judgments.rows.origin} have no query in common: the run has "
            f"{_some(session, 'lists', 'query_id')}, and the judgments {_some(session, 'queries', 'query_id')}.\n"
            "Check that they belong together and spell their ids alike."
        )
    if dropping != Dropping():
        # The ranking is a view of the run, so only a cutoff's scores need finding again.
        session.engine.table("kept", session.sql("kept", by_score=by_score, dropping=dropping))
        session.engine.view("run", "select * from kept")
        if by_score:
            _rank_by_score(session, cutoff, ranks_all)
    if lists:
        session.engine.table(lists, session.sql("marked", by_score=by_score))
        session.engine.view("ranked", f"from {lists}")
    may_repeat = _grade_items(session, measures, whole_list, by_score)
    repeats = 0 if dropping.repeats else _count_repeats(session, by_score, may_repeat and not whole_list)
    return Coverage(judgments.queries - judged, queries - judged, may_repeat, repeats)


def deepest_cutoff(measures: Sequence[Measure]) -> int | None:
    """The last position that any of the measures reads; None if one of them reads whole lists."""
    cutoffs = [measure.arguments.get("k") for measure in measures]
    return max(filter(None, cutoffs), default=1) if all(cutoffs) else None


def list_rows(session: Session, run: Loaded) -> None:
    """Make the view listed: every row of the judged queries' lists, with its position."""
    ranked = session.sql("ranked_by_sorting", cutoff=None) if run.values[0] == "score" else "from run"
    # A row that is merely there twice counts once.
    rows = "distinct query_id::text as query_id, item_id::text as item_id, position"
    session.engine.view("listed", f"select {rows} from ({ranked}) semi join queries using (query_id)")


def returns_its_queries(session: Session, run: Loaded) -> bool:
    """Whether lists often hold their query's own id. Integer ids match by chance, so they are not looked at."""
    return "item_id" not in run.integers and bool(session.engine.value(session.sql("look_self_hits")))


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


def _rank_by_score(session: Session, cutoff: int | None, ranks_all: bool) -> None:
    cutoff = cutoff if cutoff and cutoff <= _SHALLOW else None
    session.engine.table("lists", session.sql("lists", by_score=True, cutoff=cutoff))
    relevant = "select weighted_avg(coalesce(relevant, 0), length) from lists left join queries using (query_id)"
    if cutoff or ranks_all or (session.engine.value(relevant) or 0) > _FEW_RELEVANT:
        session.engine.view("ranked", session.sql("ranked_by_sorting", cutoff=cutoff))
    else:
        session.engine.view("ranked", session.sql("ranked_by_counting"))


def _rank_by_position(session: Session, run: Loaded, cutoff: int | None) -> None:
    """A row that is merely there twice is no fault."""
    session.engine.table("lists", session.sql("lists", by_score=False))
    crowded = "run where query_id in (select query_id from lists where is_crowded)"
    if shared := session.row("mixed", relation=crowded, key="query_id, position", value="item_id"):
        position = shared["position"] - 1 if run.least_position == 0 else shared["position"]
        raise InputError(
            f"{run.origin} has two items at position {position} of query "
            f"'{shared['query_id']}': '{shared['one']}' and '{shared['another']}'.\n"
            "If they are of two lists, give each list a query_id of its own. "
            "If not, give each item a position of its own, or order by --column score=NAME."
        )
    session.engine.view("ranked", f"from run where position <= {cutoff}" if cutoff else "from run")


def _grade_items(session: Session, measures: Sequence[Measure], whole_list: bool, by_score: bool) -> bool:
    """Make the table items, and return whether a list may hold an item twice.

    Few runs do, so a plain join is tried first. A repeat shows there as one row too many.
    """
    engine = session.engine
    if not whole_list:
        engine.table("items", session.sql("items", measures=measures, by_score=by_score, may_repeat=False))
        if engine.value("select count(*) = (select count(*) from judged where grade > 0) from items"):
            return False
    engine.table("items", session.sql("items", measures=measures, by_score=by_score, may_repeat=True))
    return True


def _count_repeats(session: Session, by_score: bool, has_some: bool) -> int:
    """Counting is slow, so it waits until a relevant item or the run's first rows show a repeat."""
    has_some = has_some or session.engine.value(
        session.sql("repeats", by_score=by_score, rows="(from run limit 50000)")
    )
    return int(session.engine.value(session.sql("repeats", by_score=by_score, rows="run"))) if has_some else 0


def _refuse_swapped_numbers(session: Session, run: Loaded, judgments: Loaded) -> None:
    """In two dicts, or two columns called score, only the numbers tell the run from the judgments."""
    if not (run.is_labelled or judgments.is_labelled) and session.engine.value(session.sql("look_swapped")):
        error = swapped(judgments.origin, "judgments", f"it holds fractions, and {run.origin} fewer, whole numbers")
        raise InputError(f"{error}\nIf they are not, give the judgments as a table with a column called grade.")


def _some(session: Session, relation: str, column: str) -> str:
    ids = session.engine.execute(f"select distinct {column} from {relation} order by {column} limit 3")
    return listed(f"'{each}'" for (each,) in ids)
