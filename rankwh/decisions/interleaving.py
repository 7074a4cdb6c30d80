"""Team-draft interleaving: two rankers fill one list, and each earns what people do with the items that it placed."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from rankwh.decisions import forecast
from rankwh.decisions.findings import BETTER, UNCLEAR, WORSE, Finding, correct
from rankwh.decisions.split import SPLIT_LEVEL, is_off
from rankwh.decisions.verdict import Comparison, Verdict, against, conclude
from rankwh.package.days import Span
from rankwh.results.errors import InputError, count_of, suggestion
from rankwh.selection.selection import Selection
from rankwh.statistics.estimator import Array, Cells, Difference
from rankwh.statistics.significance import Estimate
from rankwh.statistics.user_sums import UserSums

log = logging.getLogger(__name__)

GRADE = "grade"
# Each row's name, and the column of request_items that it sums.
_CREDITS = {GRADE: "behaviour_grade", "clicks": "clicked", "purchases": "purchased", "revenue": "revenue"}


def preference(cells: Cells, of_a: Array, of_b: Array) -> list[Difference]:
    """For each segment, the teams' total credits. Their difference is the users' mean gain, times their number."""
    is_known = ~np.isnan(of_a)
    totals = (np.bincount(cells.segment, each).tolist() for each in (is_known, *np.nan_to_num([of_a, of_b])))
    found = []
    for gain, users, a, b in zip(cells.per_user(of_b - of_a), *totals, strict=True):
        estimate = gain.estimate and Estimate(b - a, gain.estimate.variance * users**2, gain.estimate.freedom)
        found.append(Difference(a, b, estimate, gain.is_thin, users=gain.users) if users else Difference())
    return found


@dataclass(frozen=True)
class _Credits:
    differences: dict[str, dict[str, Difference]]  # by segment and credit
    users: int
    lone_requests: int


class Interleaving:
    """The teams are values of an attribute, and each of `others` is compared with `a`."""

    def __init__(self, selection: Selection, attribute: str, a: str, others: Sequence[str], *, one_look: bool) -> None:
        self.selection, self.a, self.others, self.one_look = selection, a, others, one_look
        self.attribute = _attribute(selection, attribute)
        self.credits = _CREDITS | {name: name for name in selection.settings.signals if name not in _CREDITS}
        is_chosen = selection.where is not None
        with selection.connect("shown_items" if is_chosen else "daily_attribute_exposure") as engine:
            sql = selection.package.query("decisions/team_positions", attribute=self.attribute, is_chosen=is_chosen)
            self.shown = engine.rows(sql)
        teams = sorted({row["team"] for row in self.shown})
        for name in (a, *others):
            if name not in teams:
                empty = "Widen --where." if is_chosen else "It is empty there; check the logs."
                advice = suggestion(name, teams) if teams else empty
                raise InputError(f"no item shown in {selection.span} has the {self.attribute} '{name}'. {advice}")
        self.faults = {b: self._unfair_position(b) for b in others}

    def compare(self, detect: float | None = None, margin: float | None = None) -> list[Comparison]:
        credits = {b: self._credits(b, self._days(b)) for b in self.others}
        arms = {b: list(self._findings(b, credits[b])) for b in self.others}
        everything = [each for findings in arms.values() for each in findings]
        for each in everything:
            each.decides = each.metric == GRADE
        correct(each for each in everything if each.decides)
        correct(each for each in everything if not each.decides)
        return [
            self._comparison(b, arms[b], credits[b], self._verdict(b, arms[b], detect, margin)) for b in self.others
        ]

    def segments(self, by: str) -> dict[str, list[Finding]]:
        found = {b: list(self._findings(b, self._credits(b, self._days(b), by))) for b in self.others}
        correct(each for findings in found.values() for each in findings)
        return found

    def _days(self, b: str) -> list[date]:
        return sorted({row["dt"] for row in self.shown if row["team"] in (self.a, b)})

    def _credits(self, b: str, days: list[date], by: str | None = None) -> _Credits:
        log.info("Summing by user")
        users = self.selection.users
        choices = {"attribute": self.attribute, "a": self.a, "b": b, "days": days, "by": by, "users": users}
        sql = self.selection.package.query("decisions/team_credits", credits=self.credits, **choices)
        with self.selection.connect("request_items", "recommendation_metrics") as engine:
            sums = UserSums(engine, sql, users.repeats)
            if not sums.segments:
                return _Credits({} if by else {"": dict.fromkeys(self.credits, Difference())}, 0, 0)
            found = [
                preference(sums.cells, sums.amounts(f"a_{nth}"), sums.amounts(f"b_{nth}"))
                for nth in range(1, len(self.credits) + 1)
            ]
            is_lone = sums.person < 0
        by_segment = {
            segment: dict(zip(self.credits, own, strict=True))
            for segment, *own in zip(sums.segments, *found, strict=True)
        }
        return _Credits(by_segment, len(is_lone), int(is_lone.sum()))

    def _findings(self, b: str, credits: _Credits) -> Iterator[Finding]:
        progress = None if self.one_look else len(self._days(b)) / self.selection.settings.experiment.planned_days
        for segment, differences in credits.differences.items():
            for name, each in differences.items():
                yield Finding(name, each, progress, segment=segment, is_valid=not self.faults[b])

    def _comparison(self, b: str, findings: list[Finding], credits: _Credits, verdict: Verdict) -> Comparison:
        days = self._days(b)
        placed = Counter[str]()
        for row in self.shown:
            placed[row["team"]] += row["impressions"]
        traffic = (
            f"{Span(days[0], days[-1])}: {self.a} placed {count_of(placed[self.a], 'item')}; {b}, "
            f"{count_of(placed[b], 'item')}. {count_of(credits.users, 'user')} acted on them."
        )
        users = self.selection.users
        cautions = [*users.notes(credits.lone_requests), *self.selection.notes]
        return Comparison(self.a, b, [each.row for each in findings], traffic, cautions, users.named, verdict)

    def _verdict(self, b: str, findings: list[Finding], detect: float | None, margin: float | None) -> Verdict:
        a, plan, by_name = self.a, self.selection.settings.experiment, {each.metric: each for each in findings}
        detect, margin = detect or plan.detect, margin or plan.margin
        verdict = conclude(a, b, by_name, self.faults[b], margin)
        if not verdict.rows:
            return verdict
        headlines = {
            BETTER: f"{b} is better than {a}: people prefer its items.",
            WORSE: f"{b} is worse than {a}: people prefer the items of {a}.",
        }
        figures = against(a, [*verdict.rows, *(each.row for each in findings if each.is_clear and not each.decides)])
        remarks = ["Interleaving shows which order people prefer, and not what it does to revenue or retention."]
        if verdict.result == UNCLEAR:
            days, tests = self._days(b), len(self.others)
            halves = self._credits(b, days[: len(days) // 2]).differences[""] if days[1:] else {}
            remarks = forecast.outlook([by_name[GRADE]], halves, len(days), plan.planned_days, detect, margin, tests)
        headline = headlines.get(verdict.result, verdict.headline)
        return replace(verdict, headline=headline, figures=figures, remarks=[*verdict.remarks, *remarks])

    def _unfair_position(self, b: str) -> str | None:
        """People click what is on top, so each team must have each position equally often, as with a fair coin."""
        counts: dict[int, list[int]] = {}
        for row in self.shown:
            if row["team"] in (self.a, b):
                counts.setdefault(row["position"], [0, 0])[row["team"] == b] += row["impressions"]
        for position, (of_a, of_b) in sorted(counts.items()):
            if is_off([of_a, of_b], 0.5, SPLIT_LEVEL / len(counts)):
                return (
                    f"Unfair draft: {b} has {of_b / (of_a + of_b):.1%} of the two teams' {of_a + of_b:,} items at "
                    f"position {position}, not half. Toss a new coin for each request, and check the logging."
                )
        return None


def _attribute(selection: Selection, text: str) -> str:
    """An attribute that all the days were built with, in any case of letters."""
    known = {each.lower(): each for each in selection.settings.attributes}
    if not (name := known.get(text.lower())):
        guess = f" {suggestion(text, known.values())}" if known else ""
        raise InputError(
            f"the tables have no attribute '{text}'.{guess}\nTo add one, list it in `attributes` and rebuild the days."
        )
    selection.require_attribute(name)
    return name
