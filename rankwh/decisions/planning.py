"""`rankwh plan`: how many users and days a test would need, from the traffic of some days."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date as Date

from rankwh.decisions.cohort import DAYS_BEFORE, Cohort, sound_days_before
from rankwh.decisions.comparison import check_shares
from rankwh.decisions.findings import Finding
from rankwh.decisions.forecast import Forecast, bearable_variance
from rankwh.decisions.metrics import Metric, choose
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
    window = replace(window, first_days=[day for day in window.first_days if day in cohort.days])
    now, half = (_measure(cohort, metrics, roles.retention, window, part) for part in (1, 2))
    if not (entered := max((each.users for name, each in now.items() if name != roles.retention), default=0)):
        advice = "Widen --where." if where else "Choose more days."
        raise InputError(f"{selection.span} has too few requests to plan from. {advice}")
    names = deciding({name: Finding(name, each, None) for name, each in now.items()}, roles)
    planned, level = None if one_look else settings.planned_days, LEVEL / max(1, len(names))

    def row(name: str) -> Row:
        days, users, wait = len(cohort.days), entered, 0
        if name == roles.retention:
            days, users, wait = len(window.first_days), now[name].users, window.length
        found = Forecast.of(now[name], half[name], days, scale=1 / (split * (1 - split)))
        if not found:
            return {"metric": name, "detect": detect, "users": None, "days": None}
        needed = found.days_to_show(detect, planned, level)
        days = needed or planned or days
        excess = found.variance_after(days) / bearable_variance(detect, planned and days / planned, level)
        users = math.ceil(users * found.more_users(days) * excess)
        return {"metric": name, "detect": detect, "users": users, "days": needed and needed + wait}

    rows = [row(name) for name in names]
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


def _days_and_before(selection: Selection) -> tuple[list[Date], list[Date]]:
    """A real test will have a history. Where these days have too little, their first ones stand in for it."""
    earlier = sound_days_before(selection, selection.days[0], DAYS_BEFORE)
    known = [*earlier, *selection.days]
    cut = max(len(earlier), min(DAYS_BEFORE, len(known) // 2, len(known) - 2))
    return known[cut:], known[:cut]


def _measure(cohort: Cohort, metrics: list[Metric], retention: str, window: Window, part: int) -> dict[str, Difference]:
    """On the first days: all of them, or that part."""
    days, first_days = (each[: len(each) // part] for each in (cohort.days, window.first_days))
    found = cohort.measure(metrics, days=days) if days else {}
    found |= cohort.retention(retention, replace(window, first_days=first_days))
    return defaultdict(Difference, {name: each for (_, name), each in found.items()})


def _cautions(cohort: Cohort, rows: list[Row]) -> Iterator[str]:
    before = f", and on what their users did in the {count_of(len(cohort.before), 'day')} before" * bool(cohort.before)
    yield f"The plan rests on the traffic of {Span(cohort.days[0], cohort.days[-1])}{before}."
    if len(cohort.days) < DAYS_BEFORE // 2:
        yield "So few days say little about how users return. Give two weeks or more."
    if thin := [row["metric"] for row in rows if row["users"] is None]:
        yield f"Too little data to plan for {listed(thin)}."
    if never := [row["metric"] for row in rows if row["users"] and row["days"] is None]:
        yield f"This traffic would take over a year for {listed(never)}. Plan for a larger change, with --detect."
