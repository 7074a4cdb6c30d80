"""Builds some days together, into a writer's staging folder, and has the reference check them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from rankwh.daily import health, provenance
from rankwh.daily.lists import Lists
from rankwh.daily.logs import Logs
from rankwh.daily.models import EXPOSURE, OF_LISTS, TABLES, run_models, stage
from rankwh.daily.team_sql import refuse_wild_grades, refuse_wild_metrics
from rankwh.daily.verification import Findings, check_exposure, check_requests, check_totals
from rankwh.package.days import Span
from rankwh.package.rendering import Model, Package
from rankwh.results.errors import CheckFailed
from rankwh.results.rows import Row
from rankwh.warehouse import Warehouse
from rankwh.warehouse.writer import Writer

# Each batch also reads the days around it, so days are built together until they have this many impressions.
BATCH_ROWS = 10_000_000
BATCH_DAYS = 92

_COUNTS = "select * from daily_quality_reasons"


@dataclass(frozen=True)
class BuiltDay:
    """A sound day: its row of `runs`, and its rows of daily_metrics, daily_quality_reasons and checks/credited."""

    run: Row
    figures: list[Row]
    counts: list[Row]
    credited: list[Row]


def batches(rows: Mapping[date, int]) -> Iterator[list[date]]:
    batch: list[date] = []
    for day in sorted(rows):
        if batch and (sum(rows[each] for each in batch) >= BATCH_ROWS or (day - batch[0]).days >= BATCH_DAYS):
            yield batch
            batch = []
        batch.append(day)
    if batch:
        yield batch


def as_published(warehouse: Warehouse, package: Package, runs: Mapping[date, Row]) -> dict[date, BuiltDay]:
    figures = warehouse.facts("daily_metrics", _figures(package), runs)
    counts = warehouse.facts("daily_quality_reasons", _COUNTS, runs)
    return {day: BuiltDay(run, _of_day(figures, day), _of_day(counts, day), []) for day, run in runs.items()}


def build_batch(
    logs: Logs, writer: Writer, days: Sequence[date], runs: Mapping[date, Row]
) -> tuple[dict[date, BuiltDay], dict[date, str]]:
    """The sound days, and the refused ones with their messages. `runs` are the builds whose tables may be kept.

    A day is neither if its only rows are late pages of the day before.
    """
    logs = logs.for_days(Span(days[0], days[-1]))
    engine, package, settings = logs.engine, logs.package, logs.settings
    lists = Lists(logs, writer, days, {day: runs[day] for day in days if day in runs})

    def publish(model: Model) -> None:
        return lists.stage(model) if model.name in OF_LISTS else stage(engine, writer, days, model)

    models = run_models(engine, package.plan(*TABLES), settings, publish)

    def build_through(table: str) -> None:
        next(name for name in models if name == table)

    build_through("daily_quality_reasons")
    counts = engine.rows(_COUNTS)
    health.add_runner_findings(logs, writer.warehouse, counts)
    build_through("daily_status")
    checks = engine.rows(package.query("checks/health"))
    refused, built = health.refusals(logs, checks), {}
    if sound := {row["dt"]: row["is_final"] for row in checks if row["dt"] not in refused}:
        credited = engine.rows(package.query("checks/credited"))
        build_through("request_items")
        refuse_wild_grades(engine, package, settings)
        build_through("recommendation_metrics")
        refuse_wild_metrics(engine, package, settings)
        build_through(TABLES[-1])
        figures = engine.rows(_figures(package))
        requests = {row["dt"]: 0 for row in checks}
        for row in figures:
            requests[row["dt"]] += row["requests"] if row["metric"] == "ap" else 0
        findings = Findings()
        check_requests(logs, requests, findings)
        check_totals(logs, findings)
        _stop_if_different(findings)
        for day, is_final in sound.items():
            run = provenance.describe(logs, day, is_final, requests[day], findings.compared[day])
            built[day] = BuiltDay(run, _of_day(figures, day), _of_day(counts, day), _of_day(credited, day))
    for day in set(days).difference(built):
        writer.discard(day)
    return built, refused


def build_exposure(logs: Logs, writer: Writer, days: Sequence[date], staged: Sequence[date]) -> None:
    """daily_exposure, from the week before each day: as `staged` by this build, or else as published."""
    logs = logs.for_days(span := Span(days[0], days[-1]))
    history = list(span.widened(before=logs.package.macros.history_days()))
    files = writer.files("daily_item_exposure", [day for day in history if day in staged])
    files += writer.warehouse.files("daily_item_exposure", [day for day in history if day not in staged])
    logs.engine.read_parquet("daily_item_exposure", files)
    plan = logs.package.plan(EXPOSURE, given=("daily_item_exposure",))
    list(run_models(logs.engine, plan, logs.settings, partial(stage, logs.engine, writer, days)))
    check_exposure(logs, days, findings := Findings())
    _stop_if_different(findings)


def _figures(package: Package) -> str:
    columns = "metric, value, numerator, denominator, requests, is_final"
    return f"select {package.macros.by_model()}, {columns} from daily_metrics"


def _of_day(rows: Sequence[Row], day: date) -> list[Row]:
    return [row for row in rows if row["dt"] == day]


def _stop_if_different(findings: Findings) -> None:
    if findings.differences:
        raise CheckFailed(f"{findings}\nNothing was published. This is a fault in rankwh or its SQL; please report it.")
