"""Reading the warehouse. No reader waits for a lock or opens the catalog. docs/warehouse.md shows the files."""

import contextlib
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from pathlib import Path

from rankwh.engines import EngineError
from rankwh.engines.duck import DuckDB, file_list
from rankwh.package.days import Span, spans_of
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Row
from rankwh.settings import Settings
from rankwh.warehouse.catalog import PERCENTILE
from rankwh.warehouse.columns import empty_select, typed_scan
from rankwh.warehouse.commits import Listing, are_whole, current_commits
from rankwh.warehouse.manifest import Columns, Manifest
from rankwh.warehouse.mending import mend, needs_mending

LOCK = "writer.lock"


def rebuild(days: Collection[date]) -> str:
    return f"Rebuild with `rankwh metrics {Span(min(days), max(days)).options}`."


class Warehouse:
    """The published days as they stood when it was opened."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.root = settings.warehouse_path
        # A writer saves the manifest before its commits. Reading them in the other order ensures that the
        # manifest describes every commit that we see.
        self.commits = current_commits(self.root)
        self.runs = {day: commit.run for day, commit in self.commits.items()}
        self.manifest = Manifest.read(self.root) or Manifest(str(self.root), settings.simulated)
        self._listings: dict[date, Listing] = {}
        self._answers: dict[tuple[str, date], list[Row]] = {}
        if self.runs and not self.manifest.tables:
            raise InputError(f"{self.root} has days, but no warehouse.json. Restore that file from a backup.")

    @classmethod
    def open(cls, settings: Settings, *, may_be_empty: bool = False) -> "Warehouse":
        """A warehouse that has days, mended if it was moved, copied or damaged."""
        warehouse = cls(settings)
        if not warehouse.manifest.tables or not (warehouse.runs or may_be_empty):
            raise InputError(f"{warehouse.root} has no days yet. Build one with `rankwh metrics --date DAY`.")
        if needs_mending(warehouse.root, warehouse.manifest):
            from filelock import FileLock

            # Failing here is harmless. A writer that holds the lock mends the warehouse itself, and a read-only
            # copy can be read without its catalog.
            with contextlib.suppress(OSError), FileLock(warehouse.root / LOCK, timeout=0):
                mend(warehouse.root)
                return cls(settings)
        return warehouse

    @property
    def days(self) -> list[date]:
        return list(self.runs)

    def days_in(self, span: Span) -> list[date]:
        """The published days of a span. It is an error if there are none."""
        if days := [day for day in self.runs if day in span]:
            return days
        raise InputError(
            f"nothing is published for {span}; the warehouse has {listed(spans_of(self.runs))}.\n"
            f"Build it with `rankwh metrics {span.options}`."
        )

    def days_without(self, table: str, days: Iterable[date]) -> list[date]:
        """The published days, among those given, that were built before this table existed."""
        return [day for day in days if day in self.runs and table not in self.listing(day)]

    def require(self, table: str, days: Iterable[date]) -> None:
        """Refuse the published days, among those given, that were built before this table existed."""
        if old := self.days_without(table, days):
            raise InputError(f"{listed(spans_of(old))} lacks {table}, which is newer than its build.\n{rebuild(old)}")

    def listing(self, day: date) -> Listing:
        if day not in self._listings:
            self._listings[day] = self.commits[day].listing(self.root)
        return self._listings[day]

    def is_whole(self, table: str, day: date) -> bool:
        return are_whole(self.commits[day].folder(self.root, table), self.listing(day).get(table, {}))

    def files(self, table: str, days: Iterable[date]) -> list[Path]:
        """A table's files on some days. One that is missing or cut short is an error, never a day without rows."""
        days = [day for day in days if day in self.runs]
        if damaged := [day for day in days if not self.is_whole(table, day)]:
            raise self._damage(table, damaged)
        folders = {day: self.commits[day].folder(self.root, table) for day in days}
        return [folders[day] / name for day in days for name in sorted(self.listing(day).get(table, {}))]

    def columns(self, table: str) -> Columns:
        """A column keeps the letter case of its first build, and is read in the case that the settings now have."""
        named = dict.fromkeys(["request_items", "shown_items"], self.settings.attributes)
        named["recommendation_metrics"] = self.settings.dimensions
        spelled = {name.lower(): name for name in named.get(table, [])}
        return {spelled.get(name.lower(), name): column for name, column in self.manifest.tables.get(table, {}).items()}

    def select(self, table: str, days: Iterable[date]) -> str:
        """A table's rows on some days, with every column that the table has ever had."""
        if table not in self.manifest.tables:
            self.require(table, self.runs.keys() & set(days) or self.runs)
            raise InputError(f"{self.root} has no days yet. Build one with `rankwh metrics --date DAY`.")
        columns = self.columns(table)
        files = self.files(table, days)
        return f"select * from {typed_scan(file_list(files), columns)}" if files else empty_select(columns)

    def facts(self, table: str, sql: str, days: Iterable[date]) -> list[Row]:
        """The few rows that a query of one table gives for each day, in the order of their `dt`.

        One command asks the same about the same days many times, so each day is read only once.
        """
        days = sorted(self.runs.keys() & set(days))
        if unread := [day for day in days if (sql, day) not in self._answers]:
            answers: dict[tuple[str, date], list[Row]] = {(sql, day): [] for day in unread}
            with self.connect([table], unread) as engine:
                for row in engine.rows(sql):
                    answers[sql, row["dt"]].append(row)
            self._answers |= answers
        return [dict(row) for day in days for row in self._answers[sql, day]]

    @contextlib.contextmanager
    def connect(self, tables: Iterable[str], days: Iterable[date]) -> Iterator[DuckDB]:
        """An engine with a view of each table. The views hold only these days, so other days' files are not opened."""
        days = list(days)
        with self._empty_engine() as engine:
            engine.execute(PERCENTILE)
            try:
                for table in tables:
                    engine.view(table, self.select(table, days))
                yield engine
            except EngineError as error:
                self.blame_damage(error)
                raise

    @contextlib.contextmanager
    def _empty_engine(self) -> Iterator[DuckDB]:
        settings = self.settings
        with (
            tempfile.TemporaryDirectory(prefix="rankwh-") as scratch,
            DuckDB(Path(scratch), timezone=settings.timezone, memory_limit=settings.memory_limit) as engine,
        ):
            yield engine

    def blame_damage(self, error: EngineError) -> None:
        """If the engine complains of one of our files, raise an error that names the remedy."""
        if file := re.search(r"/data/(\w+)/dt=([\d-]{10})/run=\d+/", str(error)):
            raise self._damage(file[1], [date.fromisoformat(file[2])]) from error

    def _damage(self, table: str, days: list[date]) -> InputError:
        now = current_commits(self.root)
        if any(now.get(day) != self.commits.get(day) for day in days):
            return InputError(f"{listed(spans_of(days))} was replaced or deleted while it was being read. Run again.")
        return InputError(
            f"files of {table} are missing or damaged on {listed(spans_of(days))}, in {self.root}.\n"
            f"{rebuild(days)} If the logs are gone, restore the files from a backup."
        )
