"""`rankwh verify`: what is published, against the logs as they are now."""

import json
from datetime import date

from rankwh.daily.logs import Logs, open_logs
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.daily.provenance import changed_inputs
from rankwh.daily.verification import Findings, Scope, check_exposure, check_requests, check_totals
from rankwh.package.days import Day, Span, spans_of
from rankwh.package.measures import daily_measures
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection
from rankwh.settings import Config
from rankwh.settings.surfaces import Surface
from rankwh.warehouse import Warehouse
from rankwh.warehouse.forgotten import BLANK, Forgotten
from rankwh.warehouse.pruned import pruned_builds
from rankwh.warehouse.rules import redefined_metrics


def verify(date: Day, to: Day | None = None, *, everything: bool = False, config: Config = "rankwh.toml") -> Rows:
    """Recompute a sample of each day's users, or `everything`, in NumPy from the raw logs.

    Returns a row for each day; the notes describe its `differences`, if there are any.
    """
    selection = Selection.open(config).asked_for(Span.parse(date, to))
    settings, warehouse, runs = selection.settings, selection.warehouse, selection.runs
    signals = {day: json.loads(run["settings"]).get("signals", settings.signals) for day, run in runs.items()}
    if days := [day for day in runs if signals[day] != settings.signals]:
        raise InputError(
            f"the [signals] have changed since the build of {listed(spans_of(days))}.\n{warehouse.rebuild(days)}"
        )
    findings = Findings()
    pruned = {day for day, _ in pruned_builds(warehouse.root)} - warehouse.runs.keys()
    span = Span(min(runs), max(runs))
    with open_logs(settings, span) as opened:
        for day, run in runs.items():
            logs = opened.for_days(Span(day, day)).using(**_as_shuffled(json.loads(run["settings"])))
            scope = _open_day(logs, warehouse, day, run)
            findings.differences += [(day, change) for change in changed_inputs(run, logs, day)]
            check_requests(logs, {day: run["requests"]}, findings, everything=everything, scope=scope)
            check_totals(logs, findings, scope=scope)
            # A day's long tail rests on the week before it, which may since have been pruned.
            if not any(0 < (day - gone).days <= logs.package.macros.history_days() for gone in pruned):
                check_exposure(logs, [day], findings)

    rows = [
        {
            "dt": day,
            "requests": run["requests"],
            "compared": findings.compared[day],
            "differences": sum(when == day for when, _ in findings.differences),
        }
        for day, run in runs.items()
    ]
    advice = f"If the logs have changed, rebuild with `rankwh metrics {span.options}`."
    notes = [str(findings), advice] if findings.differences else ["The NumPy reference agrees."]
    return Rows(rows, notes=[*notes, *selection.notes])


def _as_shuffled(built: Row) -> Row:
    """The vars that name the shuffled models, as a build had them."""
    surfaces = built.get("surfaces")
    return {
        "shuffled": built.get("bias", {}).get("shuffled"),
        "surfaces": surfaces
        and {
            name: Surface.model_validate({"k": own.get("k"), "bias": own.get("bias")}).variables
            for name, own in surfaces.items()
        },
    }


def _open_day(logs: Logs, warehouse: Warehouse, day: date, run: Row) -> Scope:
    """Make views of a day's tables. It is held to the tables, measures and dimensions that it was built with."""
    engine, built = logs.engine, json.loads(run["settings"])
    history = Span(day, day).widened(before=logs.package.macros.history_days())
    tables = {}
    for table in (*TABLES, EXPOSURE):
        if files := warehouse.files(table, history if table == "daily_item_exposure" else [day]):
            engine.read_parquet(table, files)
            tables[table] = engine.types(f"select * from {table}").keys()
    forgotten, macros = Forgotten(warehouse.root), logs.package.macros

    def has_forgotten_segments(name: str) -> bool:
        """Such requests have lost their segment, although one that others share keeps its figures."""
        blank = f"select 1 from recommendation_metrics where {macros.identifier(name)} = '{BLANK}' limit 1"
        return bool(forgotten and engine.rows(blank))

    dimensions = [
        name for name in logs.settings.dimensions if name in built["dimensions"] and not has_forgotten_segments(name)
    ]
    published = {row["metric"] for row in engine.rows("select distinct metric from daily_metrics")}
    published -= set(redefined_metrics(logs.settings, run))
    measures = daily_measures(logs.package.using(measures=built.get("measures")))
    return Scope([measure for measure in measures if measure.name in published], dimensions, tables, forgotten)
