"""Writes the warehouse. There is one writer at a time, and even a crash leaves a day's tables all old or all new."""

import contextlib
import logging
import shutil
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from rankwh.engines.duck import DuckDB
from rankwh.package.days import spans_of
from rankwh.results.errors import InputError, listed
from rankwh.results.saving import sync
from rankwh.settings import Settings
from rankwh.warehouse.anonymising import Anonymiser, people_in
from rankwh.warehouse.catalog import write_catalog
from rankwh.warehouse.columns import Types, columns_in, common_type, types_of
from rankwh.warehouse.commits import (
    MARKER_DELAY_MS,
    Commit,
    Listing,
    as_text,
    claim_key,
    current_commits,
    list_files,
    now_ms,
    read_commits,
    run_folder,
)
from rankwh.warehouse.deleting import delete_leftovers, delete_replaced, sweep
from rankwh.warehouse.forgotten import UNFINISHED, Forgotten
from rankwh.warehouse.manifest import FORMAT, Columns, Manifest, Schema
from rankwh.warehouse.mending import RUNS_COPY, mend
from rankwh.warehouse.migration import changed_tables, migrated_manifest
from rankwh.warehouse.place import STAGING, Busy, Folder, Place
from rankwh.warehouse.store import Warehouse, place_of

log = logging.getLogger(__name__)

LOCK_WAIT_SECONDS = 3600


class SoundPart(Warehouse):
    """The warehouse as a writer reads it. A damaged day counts as not built, so it blocks no build or rebuild."""

    def __init__(self, settings: Settings, root: Place) -> None:
        super().__init__(settings, root)
        self.damaged = {
            day: tables
            for day in self.commits
            if (tables := [name for name in self.listing(day) if name != RUNS_COPY and not self.is_whole(name, day)])
        }

    @property
    def days(self) -> list[date]:
        return [day for day in self.runs if day not in self.damaged]

    def files(self, table: str, days: Iterable[date]) -> list[Path]:
        return super().files(table, [day for day in days if table not in self.damaged.get(day, ())])

    def damage_report(self) -> str:
        return f"files are missing or damaged on {listed(spans_of(self.damaged))}. {self.rebuild(self.damaged)}"


class Writer:
    """Tables are written under `folder`, out of every reader's sight, until `commit`."""

    def __init__(self, settings: Settings, root: Place) -> None:
        self.warehouse = SoundPart(settings, root)
        self.root = root
        self.run = max([now_ms(), *(commit.run + 1 for commit in self.warehouse.commits.values())])
        self._staging = root.local / STAGING / str(self.run)
        self.scratch = self._staging / "scratch"
        self.scratch.mkdir(parents=True)
        self.forgotten = Forgotten(self.root)
        self._anonymous: set[date] = set()
        self._carried: set[date] = set()

    def folder(self, table: str, day: date) -> Path:
        return self._staging / str(day) / table

    def new_folder(self, table: str, day: date) -> Path:
        """Where to write a table's day; the folder does not exist yet."""
        self._anonymous.discard(day)
        shutil.rmtree(folder := self.folder(table, day), ignore_errors=True)
        return folder

    def discard(self, day: date) -> None:
        self._carried.discard(day)
        shutil.rmtree(self._staging / str(day), ignore_errors=True)

    def files(self, table: str, days: Iterable[date]) -> list[Path]:
        return [file for day in days for file in sorted(self.folder(table, day).glob("*.parquet"))]

    def types(self, tables: Iterable[str], days: Sequence[date]) -> dict[str, Types]:
        """The columns of these tables on some staged days."""
        return columns_in({table: self.files(table, days) for table in tables})

    def carry_over(self, day: date) -> None:
        """Have `commit` complete a published day's new run with the tables that are not written again."""
        if day in self.warehouse.damaged:
            raise InputError(self.warehouse.damage_report())
        self._carried.add(day)
        (self._staging / str(day)).mkdir(exist_ok=True)

    def stage_carried(self, day: date, tables: Container[str]) -> None:
        """Put these tables, if they are carried over, with the staged ones. From a bucket, that fetches them."""
        for table, keys in self._kept(day).items():
            if table in tables:
                self.root.link(keys, self.folder(table, day))

    def _kept(self, day: date) -> dict[str, list[str]]:
        listing = self.warehouse.listing(day) if day in self._carried else {}
        tables = [table for table in listing if table != RUNS_COPY and not self.folder(table, day).exists()]
        return {table: self.warehouse.commits[day].files(table, listing) for table in tables}

    def anonymise(self, days: Iterable[date]) -> bool:
        """Take the forgotten users and their devices out of some staged days, and tell whether those had any."""
        days = [day for day in days if day not in self._anonymous]
        if not self.forgotten or not days:
            return False
        with self.anonymiser() as anonymiser:
            anonymiser.forget_devices(people_in(lambda table: self.files(table, days)))
            tables = {folder.name for day in days for folder in (self._staging / str(day)).glob("*")}
            concerned = anonymiser.days_concerned({table: self.files(table, days) for table in tables})
            changed = [day for day in concerned if anonymiser.anonymise(self._staging / str(day))]
        self._anonymous.update(days)
        return bool(changed)

    @contextlib.contextmanager
    def anonymiser(self) -> Iterator[Anonymiser]:
        with DuckDB(self.scratch / "anonymising", memory_limit=self.warehouse.settings.memory_limit) as engine:
            engine.scratch.mkdir(exist_ok=True)
            yield Anonymiser(engine, self.forgotten)

    def copy_to_spark(self, days: Sequence[date], schema: Schema) -> None:
        """Before a commit, write these tables of the staged days to Spark's catalog, if the settings name one."""
        if self.warehouse.settings.has_catalog_tables:
            from rankwh.warehouse.spark_catalog import write_catalog_tables

            for day in days:
                self.stage_carried(day, schema)
            self.anonymise(days)
            staged = {table: {day: files for day in days if (files := self.files(table, [day]))} for table in schema}
            write_catalog_tables(self.warehouse.settings, self.scratch, staged, schema)

    def commit(self, days: Iterable[date], schema: Schema) -> None:
        days = list(days)
        self.anonymise(days)
        if schema:
            self._add_columns(schema, days)
        listings = {day: self._store(day) for day in days}
        for day, listing in listings.items():
            commit = Commit(day, self.run, now_ms() + MARKER_DELAY_MS, "runs" in listing)
            self.root.claim(claim_key(day, self.run), f"{commit.marker}\n{as_text(listing)}".encode())
            self.root.rename(self._staging / f"{day}.marker", commit.marker)
            self.warehouse.damaged.pop(day, None)
        self.root.settle("commits")
        time.sleep(MARKER_DELAY_MS / 1000)

    def _store(self, day: date) -> Listing:
        """Put a day's files in place, and draft its marker."""
        self.stage_carried(day, ["runs"])
        if self.folder("runs", day).exists():
            shutil.copytree(self.folder("runs", day), self.new_folder(RUNS_COPY, day))
        kept = self._kept(day)
        listing = list_files(Folder(self._staging), f"{day}/*") | {
            name: self.warehouse.listing(day)[name] for name in kept
        }
        self.root.store(self._staging / str(day), {table: run_folder(table, day, self.run) for table in listing}, kept)
        self._carried.discard(day)
        (draft := self._staging / f"{day}.marker").write_text(as_text(listing))
        sync(draft)
        return listing

    def _add_columns(self, schema: Schema, days: list[date]) -> None:
        """Add the new columns to the manifest and the catalog. None is ever removed, and days without one read null."""
        old = self.warehouse.stored_manifest
        staged = self.types(schema, days)
        tables = old.tables | {table: self._columns(table, new, staged[table]) for table, new in schema.items()}
        if tables != old.tables:
            write_catalog(self.root, replace(old, root=str(self.root), tables=tables))

    def _columns(self, table: str, new: Columns, staged: Types) -> Columns:
        """Each column takes a type that holds its values in every stored file, since a view may open any."""
        columns = dict(self.warehouse.manifest.tables.get(table, {}))
        spelled = {name.lower(): name for name in columns}
        stored = None
        for given, column in new.items():
            name = spelled.get(given.lower(), given)
            types = types_of(name, staged) | {column["type"]}
            if name in columns and types != {columns[name]["type"]}:
                stored = stored or columns_in({table: self._stored_files(table)})[table]
                types |= types_of(name, stored)
            columns[name] = column | {"type": common_type(types)}
        return columns

    def _stored_files(self, table: str) -> list[Path]:
        listings = {commit: commit.listing(self.root) for commit in read_commits(self.root)}
        return self.root.fetch(
            key
            for commit, listing in listings.items()
            if self.root.are_whole(commit.folder(table), listing.get(table, {}))
            for key in commit.files(table, listing)
        )


@contextlib.contextmanager
def open_writer(settings: Settings, *, wait: bool = True) -> Iterator[Writer]:
    """A reader that saves its results passes wait=False. Another writer is then an error at once, and the warehouse
    is not migrated, which would delete files that the reader has yet to read."""
    root = place_of(settings)
    try:
        with _lock(root, wait):
            found = Warehouse(settings, root)
            if found.commits and found.manifest.simulated != settings.simulated:
                raise InputError(f"simulated and real data cannot share {root}. Name another warehouse.")
            try:
                delete_leftovers(root)
                mend(root)
                if wait:
                    _migrate(settings, root)
                writer = Writer(settings, root)
                yield writer
                delete_replaced(root)
                root.settle("commits")
                if writer.warehouse.damaged:
                    log.warning("In %s, %s", root, writer.warehouse.damage_report())
                if writer.forgotten.is_unfinished:
                    log.warning(UNFINISHED)
            finally:
                delete_leftovers(root)
    except OSError as error:
        raise InputError(
            f"cannot write {error.filename or root}: {error.strerror}.\n"
            "Free some space or check the permissions, then run again. Every published day is whole."
        ) from error


def _migrate(settings: Settings, root: Place) -> None:
    """Store the days of format 1 in format 2. What is left to do shows in the markers, so a kill loses nothing."""
    if (stored := Manifest.read(root)) and stored.format < FORMAT:
        write_catalog(root, migrated_manifest(stored))
        log.warning("%s is upgraded to format %d, which earlier releases cannot open.", root, FORMAT)
    if not (old := [commit for commit in read_commits(root) if changed_tables(commit.listing(root))]):
        return
    writer = Writer(settings, root)
    warehouse = writer.warehouse
    changes = {day: tables for day in warehouse.days if (tables := changed_tables(warehouse.listing(day)))}
    with DuckDB(writer.scratch) as engine:
        for day, tables in changes.items():
            log.info("Upgrading %s", day)
            for table in tables:
                engine.write_days(warehouse.select(table, [day]), {day: writer.new_folder(table, day)})
            writer.carry_over(day)
    if changes:
        changed = {table: warehouse.manifest.tables[table] for tables in changes.values() for table in tables}
        writer.copy_to_spark(list(changes), changed)
        writer.commit(changes, {})
    if not {*old} <= {*current_commits(root).values()}:  # The replaced runs may hold secrets.
        sweep(root)
    delete_leftovers(root)


@contextlib.contextmanager
def _lock(root: Place, wait: bool) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(root.locked(0))
        except Busy:
            if wait:
                log.warning("Another build is writing to %s; waiting for it.", root)
            try:
                stack.enter_context(root.locked(LOCK_WAIT_SECONDS if wait else 0))
            except Busy:
                raise InputError(f"another build is still writing to {root}. Run again once it ends.") from None
        yield
