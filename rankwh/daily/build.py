"""`rankwh metrics`: build some days, verify them, and publish those whose logs are sound."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property

from rankwh.daily import health, provenance
from rankwh.daily.accounting import quality_notes, unmeasured_notes
from rankwh.daily.batch import BuiltDay, as_published, batches, build_batch, build_exposure
from rankwh.daily.descriptions import staged_schema
from rankwh.daily.logs import Logs, open_logs
from rankwh.daily.lookups import refuse_unmatched_lookups
from rankwh.daily.stamps import Stamps
from rankwh.package.days import Day, Span, spans_of
from rankwh.package.measures import daily_measures
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.statuses import status_notes
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.pruned import pruned_builds
from rankwh.warehouse.rules import current_runs, other_rules
from rankwh.warehouse.tables import STATUS, status_columns
from rankwh.warehouse.writer import Writer, open_writer

log = logging.getLogger(__name__)


def metrics(
    date: Day | None = None, to: Day | None = None, *, force: bool = False, config: Config = "rankwh.toml"
) -> Rows:
    """Build, verify and publish the days from `date` (default: yesterday) to `to`.

    Provisional days before them are refreshed too, and so are the days around that late rows bear on. Days whose
    logs and settings have not changed stay as they are. Returns the days' rows of daily_metrics. If a health check
    refuses a day, the others are published and InputError is raised. With `force`, every day is built and published.
    """
    settings = load_settings(config)
    settings.require_logs()
    span = Span.parse(date or settings.today() - timedelta(days=1), to)
    with open_writer(settings) as writer:
        return _Build(writer, span, force, datetime.now(UTC), Package(variables=settings.variables)).run()


@dataclass(frozen=True)
class _Staged:
    """What a build has come to so far."""

    built: dict[date, BuiltDay] = field(default_factory=dict)
    refused: dict[date, str] = field(default_factory=dict)  # each with its cause and remedy
    unchanged: frozenset[date] = frozenset()  # published days that need no build
    amended: frozenset[date] = frozenset()  # published days that have a new daily_exposure
    outdated: frozenset[date] = frozenset()  # published days that late rows bear on


@dataclass(frozen=True)
class _Build:
    writer: Writer
    asked: Span
    force: bool
    started: datetime
    package: Package  # for what the settings name; the models run from that of the logs

    @cached_property
    def published(self) -> dict[date, Row]:
        return current_runs(self.writer.warehouse, self.writer.warehouse.days)

    @cached_property
    def provisional(self) -> list[date]:
        return [day for day, run in self.published.items() if day < self.asked.first and not run["is_final"]]

    @cached_property
    def stamps(self) -> Stamps:
        return Stamps(self.writer.warehouse.settings, self.package, self.started)

    def run(self) -> Rows:
        *earlier, last = spans_of([*self.provisional, *self.asked])
        staged = _Staged()
        for span in earlier:
            staged = self._refresh(span, span, staged)
        staged = self._stage(last, last, staged)
        for span in spans_of(staged.outdated):
            # A late row may be filed under the day on which it came.
            staged = self._refresh(span, Span(span.first, max(span.last, last.last)), staged)
        if staged.built or staged.refused:
            self._publish(staged)
        for day in sorted(staged.refused.keys() - set(self.asked)):
            log.warning("%s could not be refreshed, and stays as it was: %s", day, staged.refused[day])
        if refused := {day: why for day, why in staged.refused.items() if day in self.asked}:
            raise health.refusal(refused, staged.built)
        return self._result(staged)

    def _refresh(self, span: Span, read: Span, before: _Staged) -> _Staged:
        try:
            return self._stage(span, read, before)
        except InputError as error:  # Old logs that are gone or damaged must not hold up the days asked for.
            log.warning("%s could not be refreshed, and stays as it was: %s", span, error)
            for day in span:
                self.writer.discard(day)
            return replace(before, amended=before.amended.difference(span))

    def _stage(self, span: Span, read: Span, before: _Staged) -> _Staged:
        """Build the days of a span, from the logs around the days to `read`."""
        warehouse, built, refused = self.writer.warehouse, dict(before.built), dict(before.refused)
        reusable = {} if self.force else self.published
        if self.stamps.hold(warehouse, reusable, span, read):
            return replace(before, unchanged=before.unchanged.union(span))
        stamp = self.stamps.of(read)
        unasked = [day for day in span if day in self.published and day not in self.asked]
        forced = [*health.forced_days(warehouse, unasked), *(self.asked if self.force else ())]
        with open_logs(warehouse.settings, read, self.writer.scratch, self.started, keep_faults=True) as opened:
            # A final day is never replaced by one that lacks the events of a damaged file.
            finals = {day for day, run in self.published.items() if run["is_final"]}
            faults = {day: text for day, text in opened.unfinished.items() if day in finals} | opened.faults
            logs = health.with_facts(replace(opened, faults=faults, stamp=stamp), read, forced)
            refuse_unmatched_lookups(logs.engine, logs.package)
            # A refresh that nobody asked for never replaces a day with less of it, as a rolling export would.
            rows = {
                day: count
                for day, count in logs.days_with_impressions(span).items()
                if day in self.asked or not provenance.has_fewer_rows(self.published[day], logs, day)
            }
            for days in batches(rows):
                sound, unsound = build_batch(logs, self.writer, days, reusable)
                built, refused = built | sound, refused | unsound
            refused = {day: text for day, text in faults.items() if day in span and day not in built} | refused
            outdated = before.outdated
            if span.last == self.asked.last:
                if not any(day in self.asked for day in [*built, *refused]):
                    raise logs.no_impressions(self.asked)
                outdated = self._outdated(logs, span)

            new, runs = [day for day in built if day in span], self.published | _runs(built)
            # A day of the span that was amended, and then refused, has had its staged files discarded.
            later = {*self._resting_on(new, runs), *before.amended.intersection(span)}
            week = self.package.macros.history_days() + 1
            for days in batches({day: week * provenance.rows_read(runs[day], "impressions") for day in {*new, *later}}):
                build_exposure(logs, self.writer, days, list(built))
        return _Staged(built, refused, before.unchanged, before.amended.union(later), outdated)

    def _outdated(self, logs: Logs, span: Span) -> frozenset[date]:
        """The published days outside this build on which rows bear that have come since, as far as its logs show."""
        settings, new = logs.settings, set(self.asked).difference(self.published)
        seen = span.widened(**self.package.macros.reach())
        near = seen.widened(**self.package.macros.reach())
        return frozenset(
            day
            for day, run in self.published.items()
            if day in near and day not in span and day not in self.provisional
            # Under other settings, a day would change by more than its late rows.
            if run["rules"] == settings.fingerprint and not is_recovered(run)
            if provenance.has_late_rows(run, logs, seen, new) and provenance.has_same_inputs(run, settings)
        )

    def _resting_on(self, new: Iterable[date], known: Collection[date]) -> list[date]:
        """The known days whose long tail rests on new ones, and on no pruned day, so that it can be computed."""
        week = self.package.macros.history_days()
        pruned = {day for day, _ in pruned_builds(self.writer.root)}.difference(known)

        def rests_on(day: date, others: Iterable[date]) -> bool:
            return any(0 < (day - other).days <= week for other in others)

        return [day for day in known if rests_on(day, new) and not rests_on(day, pruned)]

    def _publish(self, staged: _Staged) -> None:
        log.info("Publishing")
        writer = self.writer
        with writer.warehouse.connect([], []) as engine:
            provenance.write_runs(engine, writer, _runs(staged.built), self.started)
            schema = staged_schema(writer, max(staged.built)) if staged.built else {STATUS: status_columns()}
            statuses = writer.warehouse.statuses() if staged.refused else {}
            noted = [
                day
                for day, why in staged.refused.items()
                if provenance.write_refusal(engine, writer, day, why, statuses.get(day))
            ]
        for day in staged.amended.difference(staged.built):
            writer.carry_over(day)
        if days := sorted({*staged.built, *staged.amended, *noted}):
            writer.copy_to_spark(days, schema)
            writer.commit(days, schema)

    def _result(self, staged: _Staged) -> Rows:
        unchanged = {day: self.published[day] for day in staged.unchanged.difference(staged.built)}
        warehouse = Warehouse(self.writer.warehouse.settings)
        built = as_published(warehouse, self.package, unchanged) | staged.built
        if skipped := [day for day in self.asked if day not in built]:
            log.warning("Skipped %s: no impressions.", listed(spans_of(skipped), most=20))
        if kept := [day for day in self.provisional if day not in built]:
            log.warning("%s stays provisional: its logs are no longer all there.", listed(spans_of(kept)))
        if kept := [day for day in staged.outdated if day not in built and day not in staged.refused]:
            log.warning("%s lacks its late rows: its logs are no longer all there.", listed(spans_of(kept)))
        untouched = [run for day, run in self.published.items() if day not in built]
        if message := other_rules(self.writer.warehouse, untouched):
            log.warning("%s Until then, those days are not compared with these.", message)

        asked = [each for day, each in built.items() if day in self.asked]
        verified, total = (sum(each.run[column] for each in asked) for column in ("verified_requests", "requests"))
        figures = [row for each in asked for row in each.figures]
        counts, credited = (
            [row for each in asked for row in each.counts],
            [row for each in asked for row in each.credited],
        )
        notes = quality_notes(counts, credited) + unmeasured_notes(figures)
        sample = f"a sample of {verified:,} of" if verified < total else "all"
        notes.append(f"The NumPy reference agrees on {sample} {count_of(total, 'request')}.")
        if kept := [day for day in unchanged if day in self.asked]:
            notes.append(f"Nothing has changed since the build of {listed(spans_of(kept))}. --force builds it again.")
        if refreshed := [day for day in staged.built if day not in self.asked]:
            notes.append(f"Also refreshed: {listed(spans_of(refreshed))}.")
        notes += status_notes(warehouse.statuses(), built)

        order = [measure.name for measure in daily_measures(self.package)]
        figures.sort(key=lambda row: (row["dt"], row.get("surface", ""), row["model"], order.index(row["metric"])))
        return Rows(figures, notes=notes)


def _runs(built: dict[date, BuiltDay]) -> dict[date, Row]:
    return {day: each.run for day, each in built.items()}
