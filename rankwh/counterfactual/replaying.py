"""`rankwh replay`: what other rankers would have earned on the logged requests."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from rankwh.counterfactual.candidates import KEYS, Candidates, Placement, Reading
from rankwh.counterfactual.click_model import ClickModel
from rankwh.counterfactual.estimates import DEPENDS, FIGURES, Estimator
from rankwh.counterfactual.expressions import score_sql
from rankwh.counterfactual.history import History, open_history, select
from rankwh.offline.columns import check_choices
from rankwh.offline.sources import named_runs
from rankwh.package.days import Day
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.settings import Config

log = logging.getLogger(__name__)

# Unlogged items earn nothing here. With more of its exposure on them than this, a candidate is never called worse.
_UNLOGGED = 0.05


def replay(
    candidates: Any = None,
    date: Day | None = None,
    to: Day | None = None,
    *,
    score: str | Sequence[str] = (),
    where: str | None = None,
    surface: str | None = None,
    model: str | None = None,
    key: str | None = None,
    rerank: bool = False,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    config: Config = "rankwh.toml",
) -> Rows:
    """Compare candidates with the logged ranker, in clicks, DCG and revenue per request.

    `candidates` is a run as `evaluate` takes it, keyed by request id or by query; or a list or dict of runs.
    Each `score` is one more candidate: SQL over the attributes, by which each logged list is ordered.
    With `rerank`, a run also orders only the items that each list showed.
    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    scores = list(dict.fromkeys([score] if isinstance(score, str) else score))
    has_runs = candidates is not None and not (isinstance(candidates, list | tuple) and not candidates)
    runs = named_runs(candidates) if has_runs else {}
    if not (runs or scores) or date is None:
        raise InputError("a replay needs a date, and a candidate: a run, or --score with SQL over the attributes.")
    if key not in (None, *KEYS):
        raise InputError(f"a run is keyed by request_id or by query, not by '{key}'.")
    check_choices(columns or {})
    reading = Reading(key, rerank, columns or {}, encoding)

    with open_history(select(date, to, where, surface, model, config)) as history:
        expressions = {text: score_sql(history.selection, text) for text in scores}
        replays = _Replays(history, history.ranked_models(model))
        for name, run in runs.items():
            log.info("Replaying %s", name)
            replays.add(name, replays.candidates.by_run(run, name, reading))
        for text, sql in expressions.items():
            log.info("Replaying %s", text)
            replays.add(text, replays.candidates.by_score(text, sql))
    return Rows(replays.rows, notes=[*history.notes, *replays.notes, _shortlist(replays.rows)])


class _Replays:
    def __init__(self, history: History, models: list[str]) -> None:
        self.history = history
        self.rows: list[Row] = []
        self.clicks = ClickModel.of(history, models)
        if not self.clicks.plausible:
            history.notes.append(
                "DCG is what it would be if every item were looked at, so it is above the daily figure."
            )
        history.read_lists()
        self.clicks.curve.offer(history.engine)
        self.candidates = Candidates(history, models)
        self.notes = [f"Logged: {count_of(self.candidates.requests, 'request')} to {listed(models)} on {history.span}."]

    def add(self, name: str, placement: Placement) -> None:
        history, engine = self.history, self.history.engine
        curve, plausible, check = self.clicks.curve, self.clicks.plausible, self.clicks.check
        estimator = Estimator(engine, history.package, history.settings.k, check, history.selection.users.repeats)
        found = estimator.across(plausible) if plausible else estimator.under(curve)
        curve.offer(engine)
        [weights] = engine.rows(history.sql("weights"))
        for metric, row in found.items():
            if row["result"] == "worse" and placement.unlogged > _UNLOGGED:
                row["result"] = "unclear"
            self.rows.append(
                {"candidate": name, "metric": metric}
                | {figure: row[figure] for figure in (*FIGURES, "break_even") if figure in row}
                | {"requests": placement.requests, "unlogged": placement.unlogged, "scale": check.scale}
                | {figure: weights[figure] for figure in ("largest_weight", "effective_clicks")}
            )
        self.notes.append(f"{name}: {' '.join(self._described(placement, weights))}")

    def _described(self, placement: Placement, weights: Row) -> list[str]:
        sentences = [
            f"{placement.unlogged:.1%} of its exposure is on unlogged items; the largest weight is "
            f"{weights['largest_weight']:.1f}; {count_of(weights['clicks'], 'click')} count as "
            f"{weights['effective_clicks']:,.0f}."
        ]
        if placement.requests < self.candidates.requests:
            sentences.append(f"It is judged on the {count_of(placement.requests, 'request')} that it covers.")
        if placement.unlogged > _UNLOGGED:
            sentences.append(
                "Unlogged items earn nothing here, so its figures are lower bounds and it cannot be called worse; "
                "--rerank judges its order of the logged items alone."
            )
        if placement.filled < 0.99:
            sentences.append(
                f"It fills only {placement.filled:.0%} of the logged positions; --rerank fills the rest as logged."
            )
        if placement.unscored:
            sentences.append(f"It has no score for {placement.unscored:.1%} of the items with outcomes, which go last.")
        return sentences


def _shortlist(rows: list[Row]) -> str:
    results: dict[str, dict[str, list[str]]] = {}
    for row in rows:
        results.setdefault(row["candidate"], {}).setdefault(row["result"], []).append(row["metric"])
    groups: dict[str, list[str]] = {}
    for name, found in results.items():
        detail = "; ".join(f"{each} in {listed(found[each])}" for each in ("better", "worse") if each in found)
        if "better" in found:
            heading = "A trade-off" if "worse" in found else "Worth an experiment"
        elif "worse" in found:
            heading = "Not worth an experiment"
        else:
            heading = "Undecided until the bias is known" if DEPENDS in found else "Undecided"
        groups.setdefault(heading, []).append(f"{name} ({detail})" if detail else name)
    sentences = [f"{heading}: {', '.join(names)}." for heading, names in groups.items()]
    return " ".join([*sentences, "A replay makes a shortlist; only an experiment shows what a ranker does."])
