"""`rankwh plan`: how many users and days a test would need, from the traffic of some days."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date as Date
from functools import cache

from rankwh.decisions.cohort import DAYS_BEFORE, Cohort, sound_days_before
from rankwh.decisions.comparison import check_shares
from rankwh.decisions.findings import Finding
from rankwh.decisions.forecast import bearable_variance, nearest_forecast, scale_of
from rankwh.decisions.metrics import REQUESTS, choose
from rankwh.decisions.verdict import bears_on_verdict, deciding
from rankwh.decisions.window import Window
from rankwh.package.days import Day, Span
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import SOUND
from rankwh.settings import Config
from rankwh.statistics.estimator import Difference
from rankwh.statistics.significance import LEVEL

COLUMNS = ("metric", "detect", "users", "days")


def plan(
    date: Day,
    to: Day | None = None,
    *,
    where: str | None = None,
    surface: str | None = None,
    detect: float | None = None,
    split: float | None = None,
    one_look: bool = False,
    config: Config = "rankwh.toml",
) -> Rows:
    """For each deciding metric, the users and days after which a change of `detect` would show four times in five.

    The test has two arms, which together get all the traffic that `where` and `surface` choose. `split` is the second
    arm's share. Both it and `detect` default to the [experiment] settings. `days` is None if it is over a year.
    """
    check_shares(split=split, detect=detect)
    selection = Selection.open(config).meeting(where).asked_for(Span.parse(date, to), SOUND).on(surface)
    settings, window = selection.settings.experiment, Window.of(selection)
    detect = detect or settings.detect
    split = split or (settings.split(*settings.shares) if len(settings.shares) == 2 else 0.5)
    metrics, roles = choose(selection, window)
    metrics = [each for each in metrics if bears_on_verdict(each.name, roles)]

    cohort = Cohort(selection, *_days_and_before(selection))
    retention = Cohort(selection, selection.days).retention(roles.retention, window).get(("", roles.retention))

    with cohort.measuring(metrics) as measure:

        @cache
        def measured(days: int) -> dict[str, Difference]:
            """After so many days of a test."""
            found = {name: each for (_, name), each in measure(cohort.days[:days]).items()} if days else {}
            return found | ({roles.retention: _among(retention, found[REQUESTS].users)} if retention and found else {})

        whole = measured(len(cohort.days))
        if not (names := deciding({name: Finding(name, each, None) for name, each in whole.items()}, roles)):
            advice = "Widen --where." if where else "Choose more days."
            raise InputError(f"{selection.span} has nothing to plan from. {advice}")
        goal = _Goal(detect, split, settings.planned_days, one_look, LEVEL / len(names))
        waits = {roles.retention: window.length}
        rows = [goal.row(name, measured, len(cohort.days), waits.get(name, 0)) for name in names]
    notes = [
        f"After so many days, with {split * 100:.3g}% of the users in the new arm, a true change of "
        f"{detect * 100:.3g}% in a metric shows four times in five. The users are those of both arms.",
        *_cautions(cohort, rows),
    ]
    if any(each.is_judged for each in metrics if each.name in names):
        notes.append("The judged queries add an error of their own, which depends on the new model and is not counted.")
    if not (window.first_days or (roles.chosen and roles.retention not in names)):
        notes.append(f"Retention is not planned for: {window.why_open}")
    return Rows(rows, COLUMNS, [*notes, *selection.notes, *selection.users.notes()])


@dataclass(frozen=True)
class _Goal:
    detect: float
    split: float
    planned_days: int
    one_look: bool
    level: float

    def row(self, name: str, measured: Callable[[int], dict[str, Difference]], known_days: int, wait: int) -> Row:
        """`wait` is how many days it takes to learn a user's figure."""
        detect, level, planned = self.detect, self.level, None if self.one_look else self.planned_days
        found = nearest_forecast(
            lambda days: measured(days).get(name, Difference()),
            known_days,
            scale_of(self.split, detect),
            lambda forecast: forecast.days_to_show(detect, planned, level),
        )
        if not found:
            return {"metric": name, "detect": detect, "users": None, "days": None}
        needed = found.days_to_show(detect, planned, level)
        days = needed or self.planned_days
        # The users of those days are a few more than it takes or, if no length will do, too few.
        users = measured(found.days)[REQUESTS].users * found.more_users(days)
        users *= found.variance_after(days) / bearable_variance(detect, planned and days / planned, level)
        return {"metric": name, "detect": detect, "users": math.ceil(users), "days": needed and needed + wait}


def _days_and_before(selection: Selection) -> tuple[list[Date], list[Date]]:
    """A real test will have a history. Where these days have too little, their first ones stand in for it."""
    known = _with_traffic(selection, [*sound_days_before(selection, selection.days[0], DAYS_BEFORE), *selection.days])
    earlier = [day for day in known if day < selection.days[0]]
    cut = max(len(earlier), min(DAYS_BEFORE, len(known) // 2, len(known) - 2))
    return known[cut:], known[:cut]


def _with_traffic(selection: Selection, days: list[Date]) -> list[Date]:
    """The days before a surface began, or after it ended, would pass for days on which nobody came."""
    with selection.connect("recommendation_metrics", days=days) as engine:
        [(first, last)] = engine.execute("select min(dt), max(dt) from recommendation_metrics")
    return [day for day in days if first <= day <= last] if last and last >= selection.days[0] else days


def _among(difference: Difference, users: int) -> Difference:
    """As it would be with so many users, for a figure to which each adds once."""
    if not (difference.estimate and users):
        return Difference()
    estimate = replace(difference.estimate, variance=difference.estimate.variance * difference.users / users)
    return replace(difference, estimate=estimate, users=users)


def _cautions(cohort: Cohort, rows: list[Row]) -> Iterator[str]:
    before = f", and on what their users did in the {count_of(len(cohort.before), 'day')} before" * bool(cohort.before)
    yield f"The plan rests on the traffic of {Span(cohort.days[0], cohort.days[-1])}{before}."
    if len(cohort.days) < DAYS_BEFORE // 2:
        yield "So few days say little about how users return. Give two weeks or more."
    if thin := [row["metric"] for row in rows if row["users"] is None]:
        yield f"Too little data to plan for {listed(thin)}."
    if never := [row["metric"] for row in rows if row["users"] and row["days"] is None]:
        yield f"This traffic would take over a year for {listed(never)}. Plan for a larger change, with --detect."
