"""`rankwh pull`: copy the days that dbt has finished since the last time."""

import json
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from os import PathLike, fspath
from pathlib import Path

import rankwh
from rankwh.daily.batch import batches
from rankwh.daily.descriptions import staged_schema
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.daily.provenance import write_refusal, write_runs
from rankwh.engines.duck import DuckDB, parquet, scratch_engine
from rankwh.package.days import spans_of
from rankwh.pulling.ledger import Build, latest_vars, read_builds
from rankwh.pulling.sources import Source, open_source
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.statuses import status_notes
from rankwh.settings import Config, Settings, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.pruned import pruned_builds
from rankwh.warehouse.rules import current_runs, other_rules
from rankwh.warehouse.stored_settings import rules_without_sql, to_store
from rankwh.warehouse.tables import STATUS, compression_of, status_columns
from rankwh.warehouse.writer import Writer, open_writer

log = logging.getLogger(__name__)


def pull(source: str | PathLike[str], *, schema: str | None = None, config: Config = "rankwh.toml") -> Rows:
    """Copy the new and changed days of dbt's tables into the warehouse. Returns a row for each day that was copied.

    `source` is a DuckDB file or a database's address. If there are no settings, they are written from dbt's vars.
    Settings that name no logs are kept equal to those vars.
    """
    try:
        import pyarrow  # noqa: F401

        from rankwh.pulling import following
    except ImportError:
        raise InputError("pull needs more packages. Run: pip install 'rankwh[pull]'") from None
    settings = load_settings(config) if isinstance(config, Settings) or Path(config).exists() else None
    with (
        scratch_engine(settings.memory_limit if settings else None) as engine,
        open_source(fspath(source), schema, engine) as tables,
    ):
        builds = read_builds(tables)
        variables, notes = latest_vars(builds), []
        is_ours = settings is None or settings.dbt is not None
        if is_ours and not isinstance(config, Settings) and following.write_settings(Path(config), variables):
            notes.append(f"{'Updated' if settings else 'Wrote'} {config} from dbt's vars.")
        settings, latest = load_settings(config), following.settings_of(variables)
        if settings.fingerprint != latest.fingerprint:
            theirs, ours = latest.rules, rules_without_sql(settings.rules)
            name = next(name for name in theirs | ours if theirs.get(name) != ours.get(name))
            raise InputError(
                f"{settings.file} has other rules than dbt: "
                f"{name} is {theirs.get(name)} in dbt, and {ours.get(name)} here.\n"
                "Make them agree, or give --config a new file, which pull then writes."
            )
        texts = {build.started["vars"] for build in builds.values() if build.started}
        built_with = {text: following.settings_of(json.loads(text)) for text in texts}
        with open_writer(settings) as writer:
            wanted = _new_or_changed(writer, builds)
        statuses = tables.rows(STATUS, "status = 'refused'") if wanted else []
        refused = {row["dt"]: row["detail"] for row in statuses if row["dt"] in wanted}
        runs: dict[date, Row] = {}
        # Each batch is published on its own, so a long first pull that is stopped keeps what it has.
        for days in batches(
            {day: each.size for day, each in wanted.items() if each.is_finished and day not in refused}
        ):
            with open_writer(settings) as writer:
                runs |= _Batch(tables, engine, writer, builds, built_with).copy(days)
        if refused:
            _note_refusals(engine, settings, refused)
    _warn(refused, unfinished=wanted.keys() - runs.keys() - refused.keys())
    return _result(Warehouse(settings), runs, notes)


def _new_or_changed(writer: Writer, builds: Mapping[date, Build]) -> dict[date, Build]:
    warehouse = writer.warehouse
    # dbt still has the days that `rankwh prune` has deleted.
    last_pruned = max((day for day, _ in pruned_builds(writer.root)), default=date.min)
    versions = {
        day: json.loads(run["inputs"]).get("dbt", {}).get("invocation_id")
        for day, run in current_runs(warehouse, warehouse.days).items()
    }
    return {
        day: build
        for day, build in builds.items()
        if day > last_pruned or day in warehouse.commits
        if not build.is_finished or versions.get(day) != build.version
    }


@dataclass(frozen=True)
class _Batch:
    source: Source
    engine: DuckDB
    writer: Writer
    builds: Mapping[date, Build]
    built_with: Mapping[str, Settings]  # by the text of a run's vars

    def copy(self, days: Sequence[date]) -> dict[date, Row]:
        """Publish those of the days that arrive whole, and that dbt has not touched meanwhile."""
        started = datetime.now(UTC)
        counts = {table: self._stage(table, days) for table in (*TABLES, EXPOSURE)}
        now = read_builds(self.source)
        whole = [
            day
            for day in days
            if now.get(day) == self.builds[day]
            if all(counts[name].get(day, 0) == n for name, n in self.builds[day].row_counts.items() if name in counts)
        ]
        for day in set(days).difference(whole):
            self.writer.discard(day)
        runs = {day: self._describe(day, counts["recommendation_metrics"].get(day, 0)) for day in whole}
        if whole:
            write_runs(self.engine, self.writer, runs, started)
            self.writer.commit(whole, staged_schema(self.writer, whole[-1]))
        return runs

    def _stage(self, table: str, days: Sequence[date]) -> dict[date, int]:
        """Copy a table's days, and count their rows."""
        log.info("Copying %s of %s", table, listed(spans_of(days)))
        if not (types := self.source.types(table)):
            raise InputError(f"the source has no table {table}. Run `dbt build` with this release of the package.")
        # The rows may name forgotten users, and the next writer clears this folder even if we are killed.
        file = self.writer.scratch / f"{table}.parquet"
        self.source.save(table, types, _is_among(days), file)
        # Spark puts the column of the partitions last.
        rows = f"select dt, * exclude (dt) from {parquet([file])}"
        self.engine.write_days(rows, {day: self.writer.new_folder(table, day) for day in days}, compression_of(table))
        counts = dict(self.engine.execute(f"select dt, count(*) from ({rows}) group by dt"))
        file.unlink()
        return counts

    def _describe(self, day: date, requests: int) -> Row:
        """The day's row of `runs`."""
        build = self.builds[day]
        settings = self.built_with.get(build.started.get("vars", ""), self.writer.warehouse.settings)
        stored, rules, seen_until = to_store(settings), settings.fingerprint, build.seen_until
        if not build.started:  # Only the day's own tables tell how an earlier release built it.
            figures = parquet(self.writer.files("daily_metrics", [day]))
            rules = self.engine.value(f"select min(rules) from {figures} where metric = 'ap'") or rules
            lists = parquet(self.writer.files("recommendation_metrics", [day]))
            seen_until = {
                "impression": str(self.engine.value(f"select max(ts) from {lists}") or settings.start_of(day))
            }
            del stored["rules"]
        logs = {name: {"rows": build.built.get(name) or 0} for name in ("impressions", "events")}
        return {
            "dt": day,
            "is_current": True,
            "is_final": build.built["is_final"],
            **({"built_at": build.started_at} if build.started else {}),
            "engine": "dbt",
            "version": rankwh.__version__,
            "inputs": json.dumps(logs | {"dbt": {"invocation_id": build.version}}),
            "settings": json.dumps(stored, ensure_ascii=False),
            "rules": rules,
            "seen_until": json.dumps(seen_until),
            "requests": requests,
            "verified_requests": 0,
        }


def _note_refusals(engine: DuckDB, settings: Settings, refused: Mapping[date, str]) -> None:
    with open_writer(settings) as writer:
        statuses = writer.warehouse.statuses()
        if days := [day for day, why in refused.items() if write_refusal(engine, writer, day, why, statuses.get(day))]:
            writer.commit(days, {STATUS: status_columns()})


def _warn(refused: Mapping[date, str], unfinished: Collection[date]) -> None:
    if refused:
        last = max(refused)
        log.warning(
            "dbt has refused %s, so it was not copied. On %s, %s", listed(spans_of(refused)), last, refused[last]
        )
    if unfinished:
        log.warning(
            "dbt has not finished %s, so it was not copied. Pull again once dbt ends.\n"
            "If it has ended, run: dbt build --vars '{first_day: %s, last_day: %s}'",
            listed(spans_of(unfinished)),
            min(unfinished),
            max(unfinished),
        )


def _result(warehouse: Warehouse, runs: Mapping[date, Row], notes: Sequence[str]) -> Rows:
    if message := other_rules(warehouse, current_runs(warehouse, warehouse.days).values()):
        log.warning("%s", message)
    statuses = warehouse.statuses()
    copied = f"Copied {count_of(len(runs), 'day')}." if runs else "No finished day is new or has changed."
    rows = [{"dt": day, "status": statuses[day].status, "requests": run["requests"]} for day, run in runs.items()]
    return Rows(rows, ["dt", "status", "requests"], [*notes, copied, *status_notes(statuses, runs)])


def _is_among(days: Iterable[date]) -> str:
    return " or ".join(f"dt between date '{span.first}' and date '{span.last}'" for span in spans_of(days))
