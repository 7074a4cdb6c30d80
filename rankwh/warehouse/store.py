"""Reading the warehouse. No reader waits for a lock or opens the catalog. docs/warehouse.md shows the files."""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from rankwh.engines import EngineError
from rankwh.engines.duck import DuckDB, scratch_engine
from rankwh.inputs.stores import is_address
from rankwh.package.days import Span, spans_of
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Row
from rankwh.settings import Settings
from rankwh.warehouse.catalog import PERCENTILE
from rankwh.warehouse.columns import select_from
from rankwh.warehouse.commits import Listing, current_commits, read_commits
from rankwh.warehouse.manifest import Columns, Manifest
from rankwh.warehouse.mending import mend, needs_mending
from rankwh.warehouse.migration import changed_tables, migrated_manifest, migrated_rows
from rankwh.warehouse.place import Busy, Folder, Place
from rankwh.warehouse.tables import STATUS


def place_of(settings: Settings) -> Place:
    address = settings.warehouse
    if "://" not in address:
        return Folder(settings.warehouse_path)
    if address.startswith("file://"):
        return Folder((settings.folder / unquote(address.removeprefix("file://"))).resolve())
    if not is_address(address):
        raise InputError("`warehouse` is neither a folder nor one address. Write it as s3://bucket/prefix.")
    from rankwh.warehouse.bucket import Bucket

    return Bucket(address)


@dataclass(frozen=True)
class DayStatus:
    """A row of daily_status. `detail` reads on from "DAY is doubtful: "; it is None for a plain final day."""

    status: Literal["final", "provisional", "doubtful", "refused"]
    detail: str | None = None


class Warehouse:
    """The days as they stood when it was opened. `commits` has all that were tried, and `runs` the published ones."""

    def __init__(self, settings: Settings, root: Place | None = None) -> None:
        self.settings = settings
        self.root = root or place_of(settings)
        # A writer saves the manifest before its commits. Reading them in the other order ensures that the
        # manifest describes every commit that we see.
        self._markers = read_commits(self.root)
        self.commits = {commit.day: commit for commit in self._markers}
        self.runs = {day: commit.run for day, commit in self.commits.items() if commit.is_published}
        self.stored_manifest = Manifest.read(self.root) or Manifest(str(self.root), settings.simulated)
        self.manifest = migrated_manifest(self.stored_manifest)
        self._listings: dict[date, Listing] = {}
        self._answers: dict[tuple[str, date], list[Row]] = {}
        if self.commits and not self.manifest.tables:
            raise InputError(f"{self.root} has days, but no warehouse.json. Restore that file from a backup.")

    @classmethod
    def open(cls, settings: Settings, *, may_be_empty: bool = False) -> "Warehouse":
        """A warehouse that has days, mended if it was moved, copied or damaged."""
        warehouse = cls(settings)
        if not warehouse.manifest.tables or not (warehouse.runs or may_be_empty):
            raise warehouse._no_days()
        warehouse.root.drop_copies((str(commit.day), commit.run) for commit in warehouse._markers)
        if needs_mending(warehouse.root, warehouse.stored_manifest):
            # Failing here is harmless. A writer that holds the lock mends the warehouse itself, and a read-only
            # copy can be read without its catalog.
            with contextlib.suppress(OSError, InputError, Busy), warehouse.root.locked(0):
                mend(warehouse.root)
                return cls(settings)
        return warehouse

    @property
    def days(self) -> list[date]:
        """The published days."""
        return list(self.runs)

    def statuses(self) -> dict[date, DayStatus]:
        """Every day that a build has tried, in order. One whose own record is damaged holds up no other."""
        whole = [day for day in self.commits if all(self.is_whole(table, day) for table in self._status_sources(day))]
        if len(whole) < len(self.commits):
            self._require_unchanged(self.commits.keys() - whole)
        rows = self.facts(STATUS, f"select * from {STATUS}", whole)
        found = {row["dt"]: DayStatus(row["status"], row["detail"]) for row in rows}
        damaged = "some of its files are missing or damaged."
        return {
            day: found.get(day) or DayStatus("doubtful" if day in self.runs else "refused", damaged)
            for day in self.commits
        }

    def _status_sources(self, day: date) -> list[str]:
        return [STATUS] if self.has(STATUS, day) else ["runs", "daily_health"]

    def days_in(self, span: Span) -> list[date]:
        """The published days of a span. It is an error if there are none."""
        if days := [day for day in self.runs if day in span]:
            return days
        refusal = self._latest_refusal(span)
        raise InputError(
            f"nothing is published for {span}; the warehouse has {listed(spans_of(self.runs))}.\n"
            f"{refusal}{'Mend the logs, then build' if refusal else 'Build'} it with {self.command_for(span)}."
        )

    def has(self, table: str, day: date) -> bool:
        """Whether a day was tried, and has this table. One that was built before the table existed has not."""
        return day in self.commits and table in self.listing(day)

    def require(self, table: str, days: Iterable[date]) -> None:
        """Refuse the published days, among those given, that lack a table."""
        if old := [day for day in days if day in self.runs and not self.has(table, day)]:
            raise InputError(
                f"{listed(spans_of(old))} lacks {table}, which is newer than its build.\n{self.rebuild(old)}"
            )

    def command_for(self, span: Span | None) -> str:
        """For a message: what builds these days, or any day, in this warehouse."""
        if not self.settings.dbt:
            return f"`rankwh metrics {span.options if span else '--date DAY'}`"
        days = f" --vars '{{first_day: {span.first}, last_day: {span.last}}}'" if span else ""
        return f"`dbt build{days}` and then `rankwh pull`"

    def rebuild(self, days: Collection[date]) -> str:
        return f"Rebuild with {self.command_for(Span(min(days), max(days)))}."

    def listing(self, day: date) -> Listing:
        if day not in self._listings:
            listing = self.commits[day].listing(self.root)
            if self.root.read(self.commits[day].marker) is None:
                self._require_unchanged([day])
            self._listings[day] = listing
        return self._listings[day]

    def is_whole(self, table: str, day: date) -> bool:
        return self.root.are_whole(self.commits[day].folder(table), self.listing(day).get(table, {}))

    def files(self, table: str, days: Iterable[date]) -> list[Path]:
        """A table's files on some days. One that is missing or cut short is an error, never a day without rows."""
        days = [day for day in days if day in self.commits]
        files = self.root.fetch(key for day in days for key in self.commits[day].files(table, self.listing(day)))
        if damaged := [day for day in days if not self.is_whole(table, day)]:
            raise self._damage(table, damaged)
        return files

    def columns(self, table: str) -> Columns:
        """A column keeps the letter case of its first build, and is read in the case that the settings now have."""
        named = dict.fromkeys(["request_items", "shown_items"], self.settings.attributes)
        named["recommendation_metrics"] = self.settings.dimensions
        spelled = {name.lower(): name for name in named.get(table, [])}
        return {spelled.get(name.lower(), name): column for name, column in self.manifest.tables.get(table, {}).items()}

    def select(self, table: str, days: Iterable[date]) -> str:
        """A table's rows on some days, with every column that the table has ever had."""
        days = [day for day in days if day in self.commits]
        if table not in self.manifest.tables:
            self.require(table, self.runs.keys() & set(days) or self.runs)
            raise self._no_days()
        old = {day: self.listing(day) for day in days if table in changed_tables(self.listing(day))}
        stored = self._stored(table, [day for day in days if day not in old])
        return f"{stored} union all ({migrated_rows(table, old, self._stored)})" if old else stored

    def _stored(self, table: str, days: list[date]) -> str:
        return select_from(self.files(table, days), self.columns(table))

    def facts(self, table: str, sql: str, days: Iterable[date]) -> list[Row]:
        """The few rows that a query of one table gives for each day, in the order of their `dt`.

        One command asks the same about the same days many times, so each day is read only once.
        """
        days = sorted(self.commits.keys() & set(days))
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
        with scratch_engine(self.settings.memory_limit) as engine:
            engine.execute(f"set parquet_metadata_cache = true; {PERCENTILE}")
            try:
                for table in tables:
                    engine.view(table, self.select(table, days))
                yield engine
            except EngineError as error:
                self.blame_damage(error)
                raise

    def blame_damage(self, error: EngineError) -> None:
        """If the engine complains of one of our files, raise an error that names the remedy."""
        if file := re.search(r"/data/(\w+)/dt=([\d-]{10})/run=\d+/", str(error)):
            raise self._damage(file[1], [date.fromisoformat(file[2])]) from error

    def _no_days(self) -> InputError:
        refusal = self._latest_refusal(self.commits)
        return InputError(f"{self.root} has no days yet.\n{refusal}Build one with {self.command_for(None)}.")

    def _latest_refusal(self, unpublished: Iterable[date]) -> str:
        day = max(self.commits.keys() & set(unpublished), default=None)
        return f"{day} is refused: {self.statuses()[day].detail}\n" if day else ""

    def _require_unchanged(self, days: Collection[date]) -> None:
        """Files that a writer has deleted since the warehouse was opened are not damaged."""
        now = current_commits(self.root)
        if any(now.get(day) != self.commits.get(day) for day in days):
            raise InputError(f"{listed(spans_of(days))} was replaced or deleted while it was being read. Run again.")

    def _damage(self, table: str, days: list[date]) -> InputError:
        self._require_unchanged(days)
        return InputError(
            f"files of {table} are missing or damaged on {listed(spans_of(days))}, in {self.root}.\n"
            f"{self.rebuild(days)} If the logs are gone, restore the files from a backup."
        )
