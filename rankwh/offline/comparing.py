"""Each run against the first, and whether the result holds however the open questions of the labels are settled."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rankwh.offline.estimates import Moments
from rankwh.offline.gradings import ON_RATER, ON_UNJUDGED, Grading, other_gradings, rescored
from rankwh.offline.randomisation import randomisation_test
from rankwh.offline.scorer import Key, Scorer
from rankwh.results.rows import Row
from rankwh.statistics.significance import LEVEL, adjust

log = logging.getLogger(__name__)

# If the runs differ on fewer of people's queries than this, a difference is only the model's word.
_FEWEST_WITNESSES = 5


@dataclass
class Comparison:
    row: Row
    moments: Moments
    doubt: str | None = None  # why the result depends on something, as the end of a sentence
    other: float | None = None  # the difference under the grading that overturns it; -inf if nothing limits it
    is_of_model: bool = False  # whether the doubt comes of the model's labels


def compare(scorer: Scorer, test: str, is_split: bool) -> dict[Key, Comparison]:
    log.info("Comparing the runs")
    session, labels = scorer.session, scorer.labels
    found = _tested(scorer, scorer.estimates, test, is_split)
    first = next(iter(scorer.scores))
    for (name, segment, measure), each in found.items():
        if each.moments.witnesses and all(scorer.is_unchecked((run, segment, measure)) for run in (first, name)):
            each.row |= dict.fromkeys(["ci_low", "ci_high", "p_value"])
            each.doubt, each.other = "only the model labelled most items of both runs", -math.inf
    adjust(each.row for each in found.values())
    for each in found.values():
        row = each.row
        is_clear = row["p_adjusted"] is not None and row["p_adjusted"] < LEVEL
        if is_clear and each.moments.leans_on_model and (witnesses := each.moments.witnesses) < _FEWEST_WITNESSES:
            each.doubt = f"people labelled only {witnesses} of the queries on which it differs"
        result = "unclear" if not is_clear else "better" if row["difference"] > 0 else "worse"
        row["result"], each.is_of_model = ON_RATER if each.doubt else result, bool(each.doubt)

    challenges = []
    for grading in other_gradings(session, labels, list(scorer.lists.values())) if scorer.of_grades else ():
        scores = {name: f"other_{relation}" for name, relation in scorer.estimates.items()}
        for name, relation in scores.items():
            sql = rescored(session, labels, grading, scorer.lists[name], scorer.estimates[name], scorer.per_list)
            session.engine.table(relation, sql)
        challenges += [
            (grading, found[key], other.row)
            for key, other in _tested(scorer, scores, test, is_split).items()
            if _bears_on(scorer, grading, key)
        ]
    adjust(other for _, _, other in challenges)
    for grading, each, other in challenges:
        if not each.doubt and _overturns(grading, each.row, other):
            loss = "a clear loss of " * (each.row["result"] == "unclear")
            each.row["result"], each.other = grading.doubt, other["difference"]
            each.is_of_model = grading.is_models
            figures = f"{each.row['difference']:+.4f}, but {loss}{each.other:+.4f}"
            each.doubt = f"the difference is {figures} {grading.wording}"
    return found


def _bears_on(scorer: Scorer, grading: Grading, key: Key) -> bool:
    name, segment, measure = key
    if measure.partition("@")[0] == "judged":
        return False
    runs = (next(iter(scorer.scores)), name)
    return not grading.is_models or any(scorer.filled.get((run, segment, measure)) for run in runs)


def _overturns(grading: Grading, row: Row, other: Row) -> bool:
    """An unclear result gives way to a significant loss, and a clear one to the opposite sign.

    A rater may have labelled little, so that sign must be significant. That of the holes is a limit, and need not be.
    """
    if other["p_value"] is None:
        return False
    if row["result"] == "unclear":
        return bool(other["difference"] < 0 and other["p_adjusted"] < LEVEL)
    is_turned = other["difference"] * row["difference"] <= 0
    return bool(is_turned and (grading.doubt == ON_UNJUDGED or other["p_value"] < LEVEL))


def _tested(scorer: Scorer, scores: Mapping[str, str], test: str, is_split: bool) -> dict[Key, Comparison]:
    """The interval is Student's under either test."""
    (_, baseline), *others = scores.items()
    found = {}
    for name, relation in others:
        for moments in scorer.moments(relation, is_split, baseline, keeps_moves=test == "randomisation"):
            estimate = moments.estimate
            low, high = estimate.interval if estimate else (None, None)
            p_value = estimate.p_value if estimate else None
            if test == "randomisation":
                p_value = randomisation_test(np.sort(np.array(moments.moves or [], dtype=float)))
            row = {"difference": moments.value, "ci_low": low, "ci_high": high, "p_value": p_value, "p_adjusted": None}
            row |= {"wins": moments.wins, "ties": moments.ties, "losses": moments.losses}
            found[name, moments.segment, moments.measure] = Comparison(row, moments)
    return found
