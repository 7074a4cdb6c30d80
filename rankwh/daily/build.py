"""`rankwh metrics`: build some days, verify them, and publish those whose logs are sound."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

from rankwh.compiler.definitions import daily_package
from rankwh.daily import health, provenance
from rankwh.daily.accounting import quality_notes, unmeasured_notes
from rankwh.daily.descriptions import team_columns
from rankwh.daily.logs import Logs, open_logs
from rankwh.daily.lookups import refuse_unmatched_lookups
from rankwh.daily.models import EXPOSURE, TABLES, for_days, run_models
from rankwh.daily.team_sql import refuse_wild_grades, refuse_wild_metrics
from rankwh.daily.verification import Findings, check_exposure, check_requests, check_totals
from rankwh.engines import DuckDB
from rankwh.package.days import Day, Span, spans_of
from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package
from rankwh.results.errors import CheckFailed, InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.settings import Config, load_settings
from rankwh.warehouse.manifest import Schema
from rankwh.warehouse.pruned import pruned_builds
from rankwh.warehouse.rules import current_runs, other_rules
from rankwh.warehouse.tables import STATUS, described_columns, status_columns
from rankwh.warehouse.writer import Writer, open_writer

log = logging.getLogger(__name__)

# Small days are built together, so that a backfill pays each statement's overhead seldom.
BATCH_ROWS = 10_000_000
BATCH_DAYS = 92


def metrics(
    date: Day | None = None, to: Day | None = None, *, force: bool = False, config: Config = "rankwh.toml"
) -> Rows:
    """Build, verify and publish the days from `date` (default: yesterday) to `to`.

    Provisional days before them are refreshed too. Returns the days' rows of daily_metrics. If a health check
    refuses a day, the others are published and InputError is raised; with `force`, that day is published too.
    """
    settings = load_settings(config)
    span = Span.parse(date or settings.today() - timedelta(days=1), to)
    with open_writer(settings) as writer:
        return _Build(writer, span, force).run()


class _Build:
    def __init__(self, writer: Writer, span: Span, force: bool) -> None:
        self.writer, self.span = writer, span
        self.warehouse = writer.warehouse
        self.settings = writer.warehouse.settings
        self.started = datetime.now(UTC)
        self.package = daily_package(self.settings, self.started)
        self.published = current_runs(self.warehouse, self.warehouse.days)
        self.provisional = [day for day, run in self.published.items() if day < span.first and not run["is_final"]]
        self.forced = [*health.forced_days(self.warehouse, self.provisional), *(span if force else ())]
        self.runs: dict[date, Row] = {}
        self.refused: dict[date, str] = {}
        self.health: list[Row] = []
        self.amended: set[date] = set()
        self.figures: list[Row] = []
        self.counts: list[Row] = []
        self.findings = Findings()

    def run(self) -> Rows:
        *earlier, asked = spans_of([*self.provisional, *self.span])
        for span in earlier:
            self._refresh(span)
        self._build(asked)
        self._publish()
        for day in sorted(self.refused.keys() - set(self.span)):
            log.warning("%s could not be refreshed, and stays as it was: %s", day, self.refused.pop(day))
        if self.refused:
            raise health.refusal(self.refused, listed(spans_of(self.runs), most=20))
        return self._result()

    def _publish(self) -> None:
        log.info("Publishing")
        with DuckDB(self.writer.scratch) as engine:
            provenance.write_runs(engine, self.writer, self.runs, self.started)
            schema = self._schema(engine) if self.runs else {STATUS: status_columns()}
            noted = [
                day for day, why in self.refused.items() if provenance.write_refusal(engine, self.writer, day, why)
            ]
        for day in self.amended.difference(self.runs):
            self.writer.carry_over(day)
        if days := sorted({*self.runs, *self.amended, *noted}):
            self.writer.copy_to_spark(days, schema)
            self.writer.commit(days, schema)

    def _refresh(self, span: Span) -> None:
        """Old provisional days whose logs are gone or damaged must not hold up the day that was asked for."""
        try:
            self._build(span)
        except InputError as error:
            log.warning("%s could not be refreshed, and stays as it was: %s", span, error)
            for day in span:
                self.runs.pop(day, None)
                self.writer.discard(day)

    def _build(self, span: Span) -> None:
        with open_logs(self.settings, span, self.writer.scratch, self.started, keep_faults=True) as logs:
            logs.package = health.with_facts(logs, span, self.forced)
            # A final day is never replaced by one that lacks the events of a damaged file.
            finals = {day for day, run in self.published.items() if run["is_final"]}
            logs.faults = {day: text for day, text in logs.unfinished.items() if day in finals} | logs.faults
            with logs.engine.joins_as_written():
                refuse_unmatched_lookups(logs.engine, logs.package)
            rows = {day: count for day, count in logs.days_with_impressions(span).items() if self._is_whole(logs, day)}
            for batch in _batches(rows):
                self._build_batch(logs, batch)
            self.refused = {day: text for day, text in logs.faults.items() if day not in self.runs} | self.refused
            if span.last == self.span.last and not any(day in self.span for day in [*self.runs, *self.refused]):
                raise logs.no_impressions(self.span)
            self._build_exposure(logs, span)

    def _is_whole(self, logs: Logs, day: date) -> bool:
        """A refresh that nobody asked for never replaces a day with less of it, as a rolling export would."""
        return day in self.span or not provenance.has_lost_rows(self.published[day], logs, day)

    def _build_batch(self, logs: Logs, days: Sequence[date]) -> None:
        engine, package = logs.engine, for_days(logs.package, Span(days[0], days[-1]))
        counts, checked = Rows(), Rows()
        models = run_models(engine, package.plan(*TABLES), self.settings, partial(self._folders, days))
        for name in models:
            if name == "daily_quality_reasons":
                counts = engine.rows(f"select * from {name}")
                health.add_runner_findings(logs, package, self.warehouse, counts)
            elif name == "daily_status":
                checked = engine.rows("select * from daily_health")
                self.refused |= health.refusals(engine.rows(f"select * from {name}"), checked)
                if all(row["dt"] in self.refused for row in checked):
                    break
            elif name == "request_items":
                refuse_wild_grades(engine, package, self.settings)
            elif name == "recommendation_metrics":
                refuse_wild_metrics(engine, package, self.settings)
            elif name == "daily_segment_metrics":
                self._verify(logs, package, checked, models)
                self.counts += [row for row in counts if row["dt"] in self.runs]
        # A day is left out if it is refused, or if its only rows are late pages of the day before.
        for day in set(days).difference(self.runs):
            self.writer.discard(day)

    def _verify(self, logs: Logs, package: Package, checked: Rows, unbuilt: Iterator[str]) -> None:
        """Have the reference check a batch, and record its sound days. `checked` are its rows of daily_health.

        The reference keeps only one core busy, so the `unbuilt` models, which it reads last, run beside it.
        """
        figures = logs.engine.rows(
            "select dt, model, metric, value, numerator, denominator, requests, is_final from daily_metrics"
        )
        requests = dict.fromkeys(sorted(row["dt"] for row in checked), 0)
        for row in figures:
            requests[row["dt"]] += row["requests"] if row["metric"] == "ap" else 0
        with logs.engine.meanwhile(partial(list, unbuilt)):
            check_requests(logs, requests, self.findings)
        check_totals(logs, package, self.findings)
        self._stop_if_different()
        held_open = {row["dt"] for row in checked if row["status"] == "open"}
        for day in sorted(requests.keys() - self.refused.keys()):
            run = provenance.describe(logs, day, requests[day], self.findings.compared[day])
            self.runs[day] = run | {"is_final": run["is_final"] and day not in held_open}
        self.figures += [row for row in figures if row["dt"] in self.runs]
        self.health += [row for row in checked if row["dt"] in self.runs]

    def _build_exposure(self, logs: Logs, span: Span) -> None:
        """A day's long tail rests on the week before it, so later days that are published change too.

        One whose week has a pruned day keeps its figures, which could no longer be computed.
        """
        built, week = [day for day in self.runs if day in span], self.package.macros.history_days()
        known = self.published | self.runs

        def rests_on(day: date, others: Iterable[date]) -> bool:
            return any(0 < (day - other).days <= week for other in others)

        pruned = {day for day, _ in pruned_builds(self.warehouse.root)} - known.keys()
        later = [day for day in self.published if rests_on(day, built) and not rests_on(day, pruned)]
        self.amended.update(later)
        for days in _batches(
            {day: (week + 1) * provenance.rows_read(known[day], "impressions") for day in {*built, *later}}
        ):
            batch = Span(days[0], days[-1])
            history = list(batch.widened(before=week))
            files = self.writer.files("daily_item_exposure", [day for day in history if day in self.runs])
            files += self.warehouse.files("daily_item_exposure", [day for day in history if day not in self.runs])
            logs.engine.read_parquet("daily_item_exposure", files)
            package = for_days(logs.package, batch)
            plan = package.plan(EXPOSURE, given=("daily_item_exposure",))
            list(run_models(logs.engine, plan, self.settings, partial(self._folders, days)))
            check_exposure(logs, package, days, self.findings)
            self._stop_if_different()

    def _folders(self, days: Sequence[date], table: str) -> dict[date, Path]:
        return {day: self.writer.new_folder(table, day) for day in days}

    def _stop_if_different(self) -> None:
        if self.findings.differences:
            raise CheckFailed(
                f"{self.findings}\nNothing was published. This is a fault in rankwh or its SQL; please report it."
            )

    def _schema(self, engine: DuckDB) -> Schema:
        schema: Schema = {}
        for table in (*TABLES, EXPOSURE, "runs"):
            engine.read_parquet(table, self.writer.files(table, [max(self.runs)]))
            known = team_columns(table, self.package) | described_columns(table)
            schema[table] = {name: {"type": type_, "text": known[name]} for name, type_ in engine.types(table).items()}
        return schema

    def _result(self) -> Rows:
        if skipped := [day for day in self.span if day not in self.runs]:
            log.warning("Skipped %s: no impressions.", listed(spans_of(skipped), most=20))
        if kept := [day for day in self.provisional if day not in self.runs]:
            log.warning("%s stays provisional: its logs are no longer all there.", listed(spans_of(kept)))
        untouched = [run for day, run in self.published.items() if day not in self.runs]
        if message := other_rules(self.warehouse, untouched):
            log.warning("%s Until then, those days are not compared with these.", message)

        asked = [run for day, run in self.runs.items() if day in self.span]
        verified, total = (sum(run[column] for run in asked) for column in ("verified_requests", "requests"))
        notes = quality_notes([row for row in self.counts if row["dt"] in self.span])
        figures = [row for row in self.figures if row["dt"] in self.span]
        notes += unmeasured_notes(figures)
        notes += health.health_notes(self.health, self.package.variables["last_final_day"])
        sample = f"a sample of {verified:,} of" if verified < total else "all"
        notes.append(f"The NumPy reference agrees on {sample} {count_of(total, 'request')}.")
        if refreshed := [day for day in self.runs if day not in self.span]:
            notes.append(f"Also refreshed: {listed(spans_of(refreshed))}.")
        if provisional := [day for day, run in self.runs.items() if not run["is_final"]]:
            notes.append(f"Provisional, as events may still arrive: {listed(spans_of(provisional))}.")

        order = [measure.name for measure in daily_measures(self.package)]
        return Rows(sorted(figures, key=lambda row: (row["dt"], row["model"], order.index(row["metric"]))), notes=notes)


def _batches(rows: Mapping[date, int]) -> Iterator[list[date]]:
    batch: list[date] = []
    for day in sorted(rows):
        if batch and (sum(rows[each] for each in [*batch, day]) > BATCH_ROWS or (day - batch[0]).days >= BATCH_DAYS):
            yield batch
            batch = []
        batch.append(day)
    if batch:
        yield batch
