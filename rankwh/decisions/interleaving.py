"""Team-draft interleaving: two rankers fill one list, and each earns what people do with the items that it placed."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from rankwh.decisions import planning
from rankwh.decisions.estimates import Difference
from rankwh.decisions.findings import BETTER, UNCLEAR, WORSE, Finding, correct
from rankwh.decisions.pair import busiest_caution, lone_caution, name_users
from rankwh.decisions.period import Period
from rankwh.decisions.split import SPLIT_LEVEL, is_off
from rankwh.decisions.verdict import Comparison, Verdict, against, grounds, invalid, outcome, too_little_data
from rankwh.package.days import Span
from rankwh.results.errors import InputError, count_of, suggestion
from rankwh.results.rows import Row
from rankwh.statistics.significance import FEWEST_USERS, Estimate
from rankwh.warehouse.built import not_built

log = logging.getLogger(__name__)

GRADE = "grade"
# Each row's name, and the column of request_items that it sums.
_CREDITS = {GRADE: "behaviour_grade", "clicks": "clicked", "purchases": "purchased", "revenue": "revenue"}


def preference(a: float | None, b: float | None, squares: float, voters: int) -> Difference:
    """Between equal rankers, each user's b - a is as likely to have one sign as the other. So the variance of
    the total is the sum of their `squares`. `voters` are the users for whom it is not 0."""
    if a is None or b is None or voters < 2:
        return Difference(a, b)
    return Difference(a, b, Estimate(b - a, squares, voters - 1), voters < FEWEST_USERS)


@dataclass(frozen=True)
class _Credits:
    totals: list[Row]  # by segment
    busiest: list[Row]


class Interleaving:
    """The teams are values of an attribute, and each of `others` is compared with `a`."""

    def __init__(self, period: Period, attribute: str, a: str, others: Sequence[str], *, one_look: bool) -> None:
        self.period, self.a, self.others, self.one_look = period, a, others, one_look
        self.attribute = _attribute(period, attribute)
        self.credits = _CREDITS | {name: name for name in period.settings.signals if name not in _CREDITS}
        with period.connect("daily_attribute_exposure") as engine:
            self.shown = engine.rows(period.package.query("decisions/team_positions", attribute=self.attribute))
        teams = sorted({row["team"] for row in self.shown})
        for name in (a, *others):
            if name not in teams:
                advice = suggestion(name, teams) if teams else "It is empty there; check the logs."
                raise InputError(f"no item shown in {period.span} has the {self.attribute} '{name}'. {advice}")

    def compare(self, detect: float | None = None) -> list[Comparison]:
        credits = {b: self._credits(b, self._days(b)) for b in self.others}
        arms = {b: list(self._findings(b, credits[b].totals or [{}])) for b in self.others}
        everything = [each for findings in arms.values() for each in findings]
        for each in everything:
            each.decides = each.metric == GRADE
        correct(each for each in everything if each.decides)
        correct(each for each in everything if not each.decides)
        return [self._comparison(b, arms[b], credits[b], detect) for b in self.others]

    def segments(self, by: str) -> dict[str, list[Finding]]:
        found = {b: list(self._findings(b, self._credits(b, self._days(b), by).totals)) for b in self.others}
        correct(each for findings in found.values() for each in findings)
        return found

    def _days(self, b: str) -> list[date]:
        return sorted({row["dt"] for row in self.shown if row["team"] in (self.a, b)})

    def _credits(self, b: str, days: list[date], by: str | None = None) -> _Credits:
        log.info("Summing by user")
        query = self.period.package.query
        sums = query(
            "decisions/team_credits", attribute=self.attribute, a=self.a, b=b, days=days, by=by, credits=self.credits
        )
        with self.period.connect("request_items", "recommendation_metrics") as engine:
            engine.spool("credits", sums)
            engine.table("busiest", query("decisions/team_outliers"))
            totals = engine.rows(query("decisions/team_totals", count=len(self.credits)))
            return _Credits(totals, engine.rows("select * from busiest order by amount desc, user_id"))

    def _findings(self, b: str, totals: list[Row]) -> Iterator[Finding]:
        progress = None if self.one_look else len(self._days(b)) / self.period.settings.experiment.planned_days
        for sums in totals:
            for nth, name in enumerate(self.credits, 1):
                yield Finding(name, _preference(sums, nth), progress, segment=sums.get("segment", ""))

    def _comparison(self, b: str, findings: list[Finding], credits: _Credits, detect: float | None) -> Comparison:
        days = self._days(b)
        users, lone = (sum(each[name] for each in credits.totals) for name in ("users", "lone_requests"))
        placed = Counter[str]()
        for row in self.shown:
            placed[row["team"]] += row["impressions"]
        traffic = (
            f"{Span(days[0], days[-1])}: {self.a} placed {count_of(placed[self.a], 'item')}; {b}, "
            f"{count_of(placed[b], 'item')}. {count_of(users + lone, 'user')} acted on them."
        )
        cautions = [busiest_caution(credits.busiest)] if credits.busiest else []
        cautions += [lone_caution(lone)] if lone else []
        named = name_users("Users left out, with their requests", credits.busiest)
        rows, verdict = [each.row for each in findings], self._verdict(b, findings, detect)
        return Comparison(self.a, b, rows, traffic, [*cautions, *self.period.cautions()], named, verdict)

    def _verdict(self, b: str, findings: list[Finding], detect: float | None) -> Verdict:
        a, plan, by_name = self.a, self.period.settings.experiment, {each.metric: each for each in findings}
        if fault := self._unfair_position(b):
            return invalid(a, b, fault)
        if not (rows := grounds(by_name)):
            return too_little_data()
        headlines = {
            BETTER: f"{b} is better than {a}: people prefer its items.",
            WORSE: f"{b} is worse than {a}: people prefer the items of {a}.",
            UNCLEAR: f"No clear difference between {a} and {b}.",
        }
        result = outcome(by_name)
        figures = against(a, [*rows, *(each.row for each in findings if each.is_clear and not each.decides)])
        remark = "Interleaving shows which order people prefer, and not what it does to revenue or retention."
        verdict = Verdict(result, headlines[result], [remark], rows, figures)
        if result != UNCLEAR:
            return verdict
        days = self._days(b)
        half = self._credits(b, days[: len(days) // 2]).totals if days[1:] else []
        halves = {GRADE: _preference(half[0], 1)} if half else {}
        tests = len(self.others)
        outlook = planning.outlook([by_name[GRADE]], halves, len(days), detect or plan.detect, plan.planned_days, tests)
        return replace(verdict, remarks=[outlook])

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


def _preference(sums: Row, nth: int) -> Difference:
    if not sums:
        return Difference()
    return preference(sums[f"a_{nth}"], sums[f"b_{nth}"], sums[f"squares_{nth}"], sums[f"voters_{nth}"])


def _attribute(period: Period, text: str) -> str:
    """An attribute that all the days were built with, in any case of letters."""
    known = {each.lower(): each for each in period.settings.attributes}
    if not (name := known.get(text.lower())):
        guess = f" {suggestion(text, known.values())}" if known else ""
        raise InputError(
            f"the tables have no attribute '{text}'.{guess}\n"
            "To add one, list it in `attributes` and rebuild the days with `rankwh metrics`."
        )
    period.require_items(period.days)
    with period.connect("daily_attribute_exposure", "daily_positions") as engine:
        built = set(engine.execute("select distinct dt, attribute from daily_attribute_exposure"))
        days = engine.execute("select distinct dt from daily_positions")
    if lacking := [day for (day,) in days if (day, name) not in built]:
        raise InputError(not_built({name: lacking}))
    return name
