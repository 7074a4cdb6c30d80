"""All the labels of an evaluation: people's, perhaps a model's, and the weights of their queries."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rankwh.engines.duck import literal
from rankwh.offline.judgments import Judgments, check_judgments, check_top_grade, counted
from rankwh.offline.loading import Loaded, Session
from rankwh.offline.raters import FEWEST_PAIRS, filled, refuse_other_scales, shared_pairs
from rankwh.offline.sources import read
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, count_of

# With fewer queries than this, the model's errors are too far from normal for an interval to be trusted.
FEWEST_QUERIES = 10
# A random draw strays further than this many standard deviations about once in a thousand times.
_BY_CHANCE = 3.8


@dataclass(frozen=True)
class Labels:
    """With a `model`, the table people has people's pairs, and labelled_queries says who labelled each query."""

    people: Judgments  # or whoever made the judgments
    model: Judgments | None
    scored: Judgments  # that runs are scored against first: the model's, and people's where it has none for a query
    is_weighted: bool  # by the table query_weights
    has_draws: bool  # whether some measure asks only if an item is relevant
    has_gaps: bool = False  # pairs of people's queries that the model's labels fill
    notes: Sequence[str] = ()
    is_sample: bool = False  # whether people's pairs are a random draw from the model's pairs of their queries

    @property
    def files(self) -> list[Loaded]:
        return [each.rows for each in (self.people, self.model) if each]

    @property
    def may_have_holes(self) -> bool:
        """Judgments with no grade of 0 list only what is relevant, so there an unjudged item is no hole."""
        return self.people.has_irrelevant

    @property
    def best(self) -> str:
        """The relation of each pair's grade: people's, or else the model's as it gave it."""
        return "best_labels" if self.model else "judged"

    def with_gaps_filled(self, session: Session, people: str) -> str:
        """A query of people's pairs and, in their terms, the model's other pairs for the same queries."""
        if not (self.model and self.has_gaps):
            return f"from {people}"
        return filled(session, people, self.model.rows.relation, "people", self.has_draws, self.is_sample)


def read_labels(session: Session, judgments: Any, model_labels: Any, measures: Sequence[Measure]) -> Labels:
    has_draws = any(asks_only_relevance(session, measure) for measure in measures)
    people = _read(session, judgments, "the judgments argument", "judgments", measures)
    if model_labels is None:
        labels = Labels(people, None, people, people.rows.has_query_weight, has_draws)
    else:
        segment = ["segment"] if people.rows.has_segment else []
        session.engine.table("people", _as_text(people.rows, *segment))
        people = replace(people, rows=replace(people.rows, relation="people", integers=frozenset()))
        model = _read(session, model_labels, "the model_labels argument", "model", measures)
        labels = _meet(session, people, model, has_draws)
    if not labels.is_weighted:
        return labels
    _scale_weights(session, labels)
    return replace(labels, notes=[*labels.notes, "Each query counts by its query_weight."])


def is_random_draw(session: Session, lists: Iterable[str], depth: int) -> bool:
    """Whether people's pairs can stand for the others in each run's top. Those of a pool from one run cannot."""
    tops = (session.engine.execute(session.sql("sampled", lists=each, depth=depth))[0] for each in lists)
    return all(
        labelled >= FEWEST_QUERIES and others and deviations < _BY_CHANCE for labelled, others, deviations in tops
    )


def asks_only_relevance(session: Session, measure: Measure) -> bool:
    """As precision does, and NDCG does not."""
    return "rel" in getattr(session.package.macros, f"about_{measure.family}")().get("options", {})


def _read(session: Session, source: Any, argument: str, name: str, measures: Sequence[Measure]) -> Judgments:
    rows = read(session, source, argument, "judgments")
    if rows.has_query_weight:
        _add_weights(session, rows)
    judgments = check_judgments(session, rows, name)
    check_top_grade(session, judgments, measures)
    return judgments


def _meet(session: Session, people: Judgments, model: Judgments, has_draws: bool) -> Labels:
    engine, ours, theirs = session.engine, people.rows, model.rows
    engine.table("labelled_queries", session.sql("labelled_queries"))
    [(by_people, by_both)] = engine.execute(
        "select count_if(by_people), count_if(by_people and by_model) from labelled_queries"
    )
    engine.table("beside_people", f"{_as_text(theirs)} where query_id::text in (select query_id from people)")
    if not (shared := shared_pairs(session, "people", "beside_people")):
        raise InputError(
            f"{ours.origin} and {theirs.origin} have no pair in common, so nothing tells how the model errs. "
            "Have the model label people's pairs too, and check that the files spell their ids alike."
        )
    has_gaps = people.has_irrelevant and engine.value("select count(*) from beside_people") > shared
    if by_both < min(FEWEST_QUERIES, model.queries):
        raise InputError(
            f"too few of people's labels: {ours.origin} has {by_both:,} of the {model.queries:,} queries of "
            f"{theirs.origin}, and the correction needs {FEWEST_QUERIES}. Have people label more, drawn at random."
        )
    if has_gaps and shared < FEWEST_PAIRS:
        raise InputError(
            f"too few of people's labels: {ours.origin} shares {count_of(shared, 'pair')} with {theirs.origin}, and it "
            f"takes {FEWEST_PAIRS} to learn what the model's grades mean. Have people label more of its pairs."
        )
    sides = {"people": f"people ({ours.origin})", "beside_people": f"the model ({theirs.origin})"}
    rated = (f"select query_id, grade, {literal(rater)} as rater from {name}" for name, rater in sides.items())
    refuse_other_scales(session, f"({' union all '.join(rated)})")

    engine.view("best_labels", f"{_as_text(ours)} union all {_lacking(theirs, 'people', 'query_id, item_id')}")
    scored = model
    if by_people > by_both:
        unlabelled = _lacking(ours, "beside_people", "query_id")
        engine.view("all_queries_labels", f"{_as_text(theirs)} union all {unlabelled}")
        rows = replace(theirs, relation="all_queries_labels", integers=frozenset(), has_segment=False)
        scored = counted(session, rows)
    note = (
        f"Queries labelled by people: {by_people:,}; by the model: {model.queries:,}; by both: {by_both:,}. "
        "Each value estimates what people's labels would give on all, with its 95% interval."
    )
    is_weighted = ours.has_query_weight or theirs.has_query_weight
    return Labels(people, model, scored, is_weighted, has_draws, has_gaps, [note])


def _as_text(rows: Loaded, *others: str) -> str:
    columns = ", ".join([*rows.values, *others])
    return f"select query_id::text as query_id, item_id::text as item_id, {columns} from {rows.relation}"


def _lacking(rows: Loaded, relation: str, key: str) -> str:
    """A query of those rows that the relation lacks."""
    return f"select * from ({_as_text(rows)}) anti join {relation} using ({key})"


def _add_weights(session: Session, rows: Loaded) -> None:
    engine = session.engine
    engine.execute("create table if not exists query_weights (query_id text, weight double)")
    given = f"select query_id::text, query_weight from {rows.relation} where query_weight is not null"
    engine.table("query_weights", f"from query_weights union {given}")
    if mixed := session.row("mixed", relation="query_weights", value="weight"):
        raise InputError(
            f"in {rows.origin}, query '{mixed['query_id']}' has the query_weight {mixed['one']:g}, and also "
            f"{mixed['another']:g}. Give each query one, and take them all from the same pool."
        )


def _scale_weights(session: Session, labels: Labels) -> None:
    """To a mean of 1, so that a sum over the number of queries is still their mean."""
    engine = session.engine
    [(lacking, example)] = engine.execute(
        "select count(*), min(query_id::text) from judged_queries "
        "where query_id::text not in (select query_id from query_weights where weight > 0)"
    )
    if lacking:
        origin = next(rows.origin for rows in labels.files if rows.has_query_weight)
        raise InputError(
            f"{origin} gives no query_weight above 0 to {lacking:,} of the queries, such as '{example}'. "
            "Give each a weight, or remove those queries. Without that column, all queries count alike."
        )
    shares = "select query_id, weight / max(weight) over () as weight from query_weights"
    engine.table("query_weights", f"select query_id, weight / favg(weight) over () as weight from ({shares})")
