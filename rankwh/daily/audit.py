"""`rankwh verify`: what is published, against the logs as they are now."""

import json

from rankwh.daily.checks import Findings, check_exposure, check_requests, check_totals
from rankwh.daily.logs import open_logs, scratch_folder
from rankwh.daily.models import EXPOSURE, TABLES, for_days
from rankwh.daily.provenance import changed_inputs
from rankwh.days import Day, Span
from rankwh.results import Rows
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import require_same_rules


def verify(date: Day, to: Day | None = None, *, everything: bool = False, config: Config = "rankwh.toml") -> Rows:
    """Recompute a sample of each day's users, or `everything`, in NumPy from the raw logs.

    Returns a row for each day; the notes describe its `differences`, if there are any.
    """
    settings = load_settings(config)
    warehouse = Warehouse.open(settings)
    runs = require_same_rules(warehouse, warehouse.days_in(Span.parse(date, to)))
    findings = Findings()
    span = Span(min(runs), max(runs))
    with scratch_folder(settings) as scratch, open_logs(settings, span, scratch) as logs:
        staged = logs.package
        for day, run in runs.items():
            history = Span(day, day).widened(before=staged.macros.history_days())
            for table in (*TABLES, EXPOSURE):
                logs.engine.read_parquet(
                    table, warehouse.files(table, history if table == "daily_item_exposure" else [day])
                )
            # A day has the measures and dimensions that it was built with.
            built = json.loads(run["settings"])
            logs.dimensions = [name for name in settings.dimensions if name in built["dimensions"]]
            logs.package = for_days(staged, Span(day, day)).using(measures=built.get("measures"))
            findings.differences += [(day, change) for change in changed_inputs(run, logs, day)]
            check_requests(logs, {day: run["requests"]}, findings, everything=everything)
            check_totals(logs, logs.package, findings)
            check_exposure(logs, logs.package, [day], findings)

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
    return Rows(rows, notes=[str(findings), advice] if findings.differences else ["The NumPy reference agrees."])
