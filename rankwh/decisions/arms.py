"""An A/B test: users are divided between arms, and each arm is compared with the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rankwh.decisions import forecast
from rankwh.decisions.calendar import arm_days
from rankwh.decisions.cohort import Arms, Measured
from rankwh.decisions.findings import THIN, UNCLEAR, Finding, correct
from rankwh.decisions.metrics import CAPPED, PURCHASES, REVENUE, Metric, choose, unbuilt
from rankwh.decisions.pair import Pair
from rankwh.decisions.verdict import Comparison, Findings, bears_on_verdict, judge, weigh
from rankwh.decisions.window import Window
from rankwh.package.days import Span, spans_of
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row
from rankwh.selection.devices import before_people
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import SOUND
from rankwh.selection.users import name_users
from rankwh.statistics.estimator import CAP, Difference


def arm_column(selection: Selection, arms: str | None = None) -> str:
    return selection.dimension(arms or selection.settings.experiment.arms or "model", selection.days, also=["model"])


class Experiment:
    def __init__(
        self,
        selection: Selection,
        column: str,
        a: str,
        others: Sequence[str],
        *,
        one_look: bool = False,
        split: float | None = None,
        retention_days: int | None = None,
        verdict_only: bool = False,
    ) -> None:
        """`verdict_only` saves the time of the metrics that have no bearing on a verdict."""
        self.selection, self.plan, self.one_look = selection, selection.settings.experiment, one_look
        self.shares = {} if split else self.plan.shares
        self.window = Window.of(selection, retention_days)
        self.metrics, self.roles = choose(selection, self.window)
        if verdict_only:
            self.metrics = [each for each in self.metrics if bears_on_verdict(each.name, self.roles)]
        days_of = arm_days(selection, column)
        for name in (a, *others):
            if name not in days_of:
                advice = "" if column == "model" else " To compare models, give --arms model."
                raise InputError(f"{selection.no_requests(column, name, days_of)}{advice}")
        self.pairs = [Pair(selection, Arms(column, a, b), days_of, split or self.plan.split(a, b)) for b in others]
        self.windows = {pair.b: pair.calendar.without_gaps(self.window) for pair in self.pairs}

    def compare(self, detect: float | None = None, margin: float | None = None) -> list[Comparison]:
        margin = margin or self.plan.margin
        arms = [self._totals(pair) for pair in self.pairs]
        weigh(arms, self.roles)
        tests = sum(each.decides and each.estimate is not None for findings in arms for each in findings.values())
        lacking = unbuilt(self.selection, self.metrics)
        general = [*([self.selection.not_built(lacking)] if lacking else []), *self.selection.notes]
        comparisons = []
        for pair, findings in zip(self.pairs, arms, strict=True):
            verdict = judge(pair.a, pair.b, findings, self.roles, pair.fault, margin)
            if verdict.result == UNCLEAR and verdict.rows:
                outlook = self._outlook(pair, findings, detect or self.plan.detect, margin, tests)
                verdict = replace(verdict, remarks=[*verdict.remarks, *outlook])
            rows = [each.row for each in findings.values()]
            cautions = [*pair.cautions(), *general, *self._cautions(pair, findings)]
            spenders = name_users("Users who spent far more than the rest", pair.spenders)
            named = [*self.selection.users.named, *spenders]
            comparisons.append(Comparison(pair.a, pair.b, rows, pair.traffic, cautions, named, verdict))
        return comparisons

    def segments(self, by: str, only: str | None = None) -> dict[str, list[Finding]]:
        """Each arm's findings by segment, on all metrics or only one. They are corrected apart from the totals."""
        metrics = [each for each in self.metrics if only in (None, each.name)]
        found = {
            pair.b: sorted(self._findings(pair, metrics, by, with_retention=not only), key=lambda each: each.segment)
            for pair in self.pairs
        }
        correct(each for findings in found.values() for each in findings)
        return found

    def _totals(self, pair: Pair) -> Findings:
        findings = {each.metric: each for each in self._findings(pair, self.metrics)}
        for name in [*(each.name for each in self.metrics), self.roles.retention]:
            findings.setdefault(name, Finding(name, Difference(), None))
        return findings

    def _findings(
        self, pair: Pair, metrics: Sequence[Metric], by: str | None = None, *, with_retention: bool = True
    ) -> Iterator[Finding]:
        lower_is_better = {each.name for each in metrics if each.lower_is_better}

        def tested(measured: Measured, days: int) -> Iterator[Finding]:
            progress = None if self.one_look else days / self.plan.planned_days
            for (segment, name), difference in measured.items():
                yield Finding(name, difference, progress, name in lower_is_better, segment, is_valid=not pair.fault)

        yield from tested(pair.cohort.measure(metrics, by), len(pair.cohort.days))
        if with_retention:
            window = self.windows[pair.b]
            closed = set(window.first_days).intersection(pair.cohort.days)
            yield from tested(pair.cohort.retention(self.roles.retention, window, by), len(closed))

    def _outlook(self, pair: Pair, findings: Findings, detect: float, margin: float | None, tests: int) -> list[str]:
        metrics = [each for each in self.metrics if findings[each.name].decides]
        judged = [each.name for each in metrics if each.is_judged]
        unforeseen = (self.roles.retention, *judged)
        deciding = [each for each in findings.values() if each.decides and each.metric not in unforeseen]
        days = pair.cohort.days
        half = days[: len(days) // 2]
        halves = {name: each for (_, name), each in pair.cohort.measure(metrics, days=half).items()} if half else {}
        waits = forecast.outlook(deciding, halves, len(days), self.plan.planned_days, detect, margin, tests)
        return waits + [f"To narrow {listed(judged)}, judge more queries; more days help little."] * bool(judged)

    def _cautions(self, pair: Pair, findings: Findings) -> Iterator[str]:
        unplanned = [arm for arm in (pair.a, pair.b) if arm not in self.shares]
        if self.shares and unplanned and pair.is_random:
            yield (
                f"shares under [experiment] names {listed(self.shares)} but not {listed(unplanned)}, "
                "so the split is checked against equal shares."
            )
        if pair.fault:
            return
        decisive = [each for each in findings.values() if each.decides]
        if narrowed := [
            f"{each.metric} by {cut:.0%}" for each in decisive if (cut := each.difference.narrowed) > 0.005
        ]:
            yield (
                f"The figures allow for what each user did in the {count_of(len(pair.cohort.before), 'day')} before "
                f"the test. That history narrows the interval of {listed(narrowed)}."
            )
        if any(each.difference.floor for each in decisive):
            yield "The judged queries are a sample, and the intervals of the metrics that read them count that error."
        for name in [each.metric for each in decisive if CAPPED.get(each.metric) in findings]:
            yield (
                f"Skewed revenue: a few large spenders make most of the noise in {name}. In {CAPPED[name]}, "
                f"no user counts for more than the {CAP * 100:g}th percentile of buyers."
            )
        old = before_people(self.selection.warehouse, self.selection.days)
        if old and any(each.metric in (REVENUE, PURCHASES) for each in decisive):
            yield (
                f"Only the purchases that were credited to these lists count, as {listed(spans_of(old))} lacks the "
                f"table of all purchases. {self.selection.warehouse.rebuild(old)}"
            )
        retention = findings[self.roles.retention].difference
        if gaps := self.windows[pair.b].gaps:
            yield f"Retention leaves out the users who were due back on {listed(spans_of(gaps))}: an arm is missing."
        elif retention.a is None and retention.b is None:
            tested = self.selection.during(Span(pair.cohort.days[0], self.selection.span.last), SOUND)
            reason = (
                Window.of(tested, self.window.length).why_open
                if pair.counts["users"]
                else f"the requests have no {self.selection.unit}."
            )
            yield f"Retention is unavailable: {reason}"
        wanted = [each for each in findings.values() if each.decides or each.metric == self.roles.ndcg]
        if thin := [each.metric for each in wanted if each.result == THIN]:
            yield f"Too little data to judge {listed(thin)}."


def worth_showing(rows: list[Row], ndcg: str) -> list[Row]:
    """Leave out the metrics that the logs give nothing for, such as revenue without purchases, but never NDCG."""
    return [row for row in rows if row["a"] or row["b"] or row["decides"] or row["metric"] == ndcg]
