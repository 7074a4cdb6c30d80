"""Scoring the runs again under other grades: people's in place of the model's, and those that test a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rankwh.offline.labels import Labels, asks_only_relevance
from rankwh.offline.loading import Session
from rankwh.offline.raters import FEWEST_PAIRS, filled, pairs_of, parties, shared_pairs
from rankwh.package.measures import Measure

ON_UNJUDGED, ON_RATER = "depends on unjudged", "depends on the rater"
DEPTH = 10  # to which a list is looked at, if the measure has no cutoff


@dataclass(frozen=True)
class Grading:
    """Relations of judgments, with ids as text, that take the place of people's and the model's for their queries."""

    people: str
    model: str | None = None
    doubt: str = ON_RATER  # the result of a comparison that it overturns
    wording: str = ""
    is_models: bool = False  # it starts from the model's scores, and bears only where the model filled gaps


def depth_of(measure: Measure) -> int:
    return int(measure.arguments.get("k", DEPTH))


def rescored(
    session: Session, labels: Labels, grading: Grading, lists: str, scores: str, measures: Sequence[Measure]
) -> str:
    """A query of a run's scores under the grading, from its stored lists and its scores so far."""

    def under(judged: str) -> str:
        columns = session.engine.types(f"from {judged}")
        of_grades = [measure for measure in measures if not measure.needs_catalogue]
        groups: dict[str, list[Measure]] = {}
        # Mean grades would flatten the ideal order, and scaling up would multiply that error. So a sample draws.
        for measure in of_grades:
            is_drawn = "guess" in columns or ("drawn" in columns and asks_only_relevance(session, measure))
            groups.setdefault("drawn" if is_drawn else "grade", []).append(measure)
        groups |= {"guess": of_grades} if "guess" in columns else {}
        return session.sql("rescored", lists=lists, judged=judged, groups=groups)

    return session.sql(
        "replaced",
        scores=scores,
        measures=measures,
        people=under(grading.people),
        model=grading.model and under(grading.model),
        has_model=bool(labels.model),
        has_model_columns=any(name.startswith("model ") for name in session.engine.types(f"from {scores}")),
        is_models=grading.is_models,
    )


def by_people(session: Session, labels: Labels) -> Grading:
    session.engine.table("people_filled", labels.with_gaps_filled(session, "people"))
    return Grading("people_filled")


def other_gradings(session: Session, labels: Labels, lists: Sequence[str]) -> Iterator[Grading]:
    """Those that the labels leave open. Each holds until the next is made."""
    if labels.may_have_holes:
        yield from _with_holes_at_best(session, labels, lists)
    if labels.has_gaps and not labels.is_sample:
        session.engine.table("by_model", session.sql("by_model", columns=session.judged_columns))
        yield Grading("by_model", wording="by the model's labels alone", is_models=True)
    if rated := labels.people.rated:
        for wording, condition in parties(session, rated).items():
            if _grade_by_party(session, labels, rated, condition, lists):
                yield Grading("by_party", wording=wording)


def _with_holes_at_best(session: Session, labels: Labels, lists: Sequence[str]) -> Iterator[Grading]:
    engine = session.engine
    if not any(engine.execute(f"select 1 from {each} where not is_judged limit 1") for each in lists):
        return
    engine.table("holes", session.sql("holes", lists=lists, depth=DEPTH))
    if not engine.execute("select 1 from holes limit 1"):
        return

    def at_best(name: str, judged: str) -> str:
        top = engine.value(f"select max(grade) from {'people' if judged == 'people_filled' else judged}")
        engine.table(name, session.sql("at_best", judged=judged, top=top))
        return name

    people = at_best("people_at_best", "people_filled" if labels.model else "judged")
    model = at_best("model_at_best", "judged") if labels.model else None
    yield Grading(people, model, ON_UNJUDGED, "if the unjudged items have the top grade")


def _grade_by_party(session: Session, labels: Labels, rated: str, condition: str, lists: Sequence[str]) -> bool:
    """Make the table by_party, of the raters who meet a condition, and return whether they can judge the runs.

    They can if they share enough pairs to put the others' grades in their terms, or else if they labelled most of
    some run's top. Then the others' pairs are unjudged.
    """
    engine = session.engine
    engine.table("party", pairs_of(session, rated, condition))
    engine.table("rest", pairs_of(session, rated, f"not {condition}"))
    if shared_pairs(session, "party", "rest") >= FEWEST_PAIRS and engine.value("select min(grade) <= 0 from party"):
        engine.table("by_party", filled(session, "party", "rest", "rest", labels.has_draws))
    elif any(engine.value(session.sql("covered", lists=each, rated=rated, depth=DEPTH)) for each in lists):
        unjudged = "select * replace (null::double as grade) from rest anti join party using (query_id, item_id)"
        engine.table("by_party", f"from party union all {unjudged}")
    else:
        return False
    if labels.has_gaps:
        gaps = labels.with_gaps_filled(session, "(from by_party where grade is not null)")
        engine.table("with_gaps", gaps)
        guesses = "(select query_id, item_id, guess, share from with_gaps)"
        own = f"from by_party left join {guesses} using (query_id, item_id)" if labels.is_sample else "from by_party"
        engine.table("by_party", f"{own} union all by name from with_gaps anti join people using (query_id, item_id)")
    return True
