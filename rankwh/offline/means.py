"""The table of means: a row for each run and measure, and the notes that say how far to trust them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rankwh.offline.gradings import ON_RATER, ON_UNJUDGED
from rankwh.offline.raters import FEWEST_PAIRS
from rankwh.offline.scorer import Key, Scorer
from rankwh.results.errors import count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.results.wording import share

if TYPE_CHECKING:
    from rankwh.offline.comparing import Comparison

TESTS = {"t": "paired t-test", "randomisation": "paired randomisation test"}
_COMPARED = ("difference", "ci_low", "ci_high", "p_value", "p_adjusted", "wins", "ties", "losses", "result")
_REMEDIES = {
    ON_UNJUDGED: "Label those items; --unjudged 100 lists the first.",
    ON_RATER: f"Have the raters label at least {FEWEST_PAIRS} of the same pairs, and settle where they differ.",
}
_LABEL_MORE = "Have people label whole queries, or many pairs that are drawn at random from the model's."
_NOT_RANDOM = 0.01


@dataclass(frozen=True)
class Means:
    rows: Rows
    comparisons: Mapping[Key, "Comparison"] = field(default_factory=dict)


def means(scorer: Scorer, test: str, *, is_split: bool) -> Means:
    """With `is_split`, there are rows for each segment."""
    sizes = {"": scorer.labels.scored.queries}
    for name in scorer.scores if is_split else []:
        sizes = scorer.add_means(name, is_split)
    rows = {
        key: _row(scorer, key, queries, is_split)
        for name in scorer.scores
        for segment, queries in sizes.items()
        for key in ((name, segment, measure.name) for measure in scorer.measures)
    }
    if len(scorer.scores) == 1:
        return Means(Rows(rows.values(), notes=[*scorer.notes, *_model_notes(scorer, {})]))

    from rankwh.offline.comparing import compare

    first = next(iter(scorer.scores))
    comparisons = compare(scorer, test, is_split)
    for (name, segment, measure), row in rows.items():
        row |= dict.fromkeys(_COMPARED)
        if (name, segment, measure) in comparisons:
            row |= comparisons[name, segment, measure].row
        elif name != first:
            row["difference"] = row["value"] - rows[first, segment, measure]["value"]
    note = (
        f"Differences are from {first}, with 95% intervals; p is of a {TESTS[test]}, "
        f"adjusted by Holm's method over {count_of(len(comparisons), 'comparison')}."
    )
    notes = [*scorer.notes, note, *_model_notes(scorer, comparisons), *_doubts(comparisons)]
    return Means(Rows(rows.values(), notes=notes), comparisons)


def worded(key: Key) -> str:
    name, segment, measure = key
    return f"{name} on {measure}{f' in {segment}' if segment else ''}"


def _row(scorer: Scorer, key: Key, queries: int, is_split: bool) -> Row:
    name, segment, measure = key
    row: Row = {"run": name, **({"segment": segment} if is_split else {}), "measure": measure}
    row["value"] = scorer.values.get(key, 0.0)
    if scorer.labels.model:
        is_checked = key in scorer.levels and not scorer.is_unchecked(key)
        estimate = scorer.levels[key].estimate if is_checked else None
        row["value_low"], row["value_high"] = estimate.interval if estimate else (None, None)
    row["queries"] = queries
    if scorer.labels.may_have_holes:
        row["unjudged"] = scorer.unjudged.get(key)
    return row


def _doubts(comparisons: Mapping[Key, "Comparison"]) -> list[str]:
    """One for each run and cause."""
    notes: dict[tuple[str, str], str] = {}
    for key, each in comparisons.items():
        if each.doubt:
            result = each.row["result"]
            remedy = _REMEDIES[result] if not each.is_of_model else "Have people label more of what it finds."
            notes.setdefault((key[0], result), f"{worded(key)} {result}: {each.doubt}. {remedy}")
    return list(notes.values())


def _model_notes(scorer: Scorer, comparisons: Mapping[Key, "Comparison"]) -> list[str]:
    """What the model was worth to each run's first measure, and whether its correction can be trusted."""
    if not (scorer.labels.model and scorer.of_grades):
        return []
    notes, measure = [], scorer.of_grades[0].name
    if scorer.labels.is_sample:
        notes.append(
            "People labelled only some of their queries' pairs. These look drawn at random, so they stand for the "
            "rest, and the intervals count the error of that."
        )
    per_query = scorer.session.engine.value("select count(*) / count(distinct query_id) from people")
    for key in ((name, "", measure) for name in scorer.scores):
        moments = comparisons[key].moments if key in comparisons else scorer.levels[key]
        figure = f"the {'difference' if key in comparisons else 'value'} of {worded(key)}"
        if moments.leans_on_model and not scorer.labels.is_sample and (worth := moments.worth):
            gain = round((worth - moments.by_people) * per_query) if round(worth) > moments.by_people else 0
            outcome = (
                f"was worth about {gain:,} of people's labels" if gain > 0 else "was worth none of people's labels"
            )
            notes.append(
                f"For {figure}, the model {outcome}: the interval is as narrow as people's alone would be on "
                f"{worth:,.0f} queries, and they labelled {moments.by_people:,}."
            )
        if filled := scorer.filled.get(key):
            notes.append(
                f"{key[0]}: in people's queries, {share(filled)} of the items for {measure} have only the model's "
                "label, put in people's terms. The intervals do not count the error of those"
                + (f", so its value has none. {_LABEL_MORE}" if scorer.is_unchecked(key) else ".")
            )
    if unchecked := sorted({segment for (_, segment, _), value in scorer.values.items() if value is None}):
        notes.append(
            f"People labelled none of the model's queries in these, so they have no value: {listed(unchecked)}."
        )
    every = [*scorer.levels.items(), *((key, each.moments) for key, each in comparisons.items())]
    key, moments = min(every, key=lambda pair: pair[1].chance_of_drift)
    if moments.chance_of_drift * len(every) < _NOT_RANDOM:
        notes.append(
            "People's queries do not look like a random sample of the rest, so the correction may be biased: by the "
            f"model's own labels, they are {'kinder' if (moments.drift or 0) > 0 else 'harder'} to {worded(key)}. "
            "Have people label queries that are drawn at random."
        )
    return notes
