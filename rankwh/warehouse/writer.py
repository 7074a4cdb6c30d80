"""Writes the warehouse. There is one writer at a time, and even a crash leaves a day's tables all old or all new."""

import contextlib
import logging
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout

from rankwh.engines.duck import DuckDB
from rankwh.package.days import spans_of
from rankwh.results.errors import InputError, listed
from rankwh.results.saving import sync
from rankwh.settings import Settings
from rankwh.warehouse.anonymising import Anonymiser, people_in
from rankwh.warehouse.catalog import write_catalog
from rankwh.warehouse.columns import common_type, types_in
from rankwh.warehouse.commits import (
    MARKER_DELAY_MS,
    Commit,
    are_whole,
    as_text,
    current_commits,
    list_files,
    now_ms,
    read_commits,
    run_folder,
)
from rankwh.warehouse.deleting import STAGING, delete_leftovers, delete_replaced, sweep
from rankwh.warehouse.forgotten import UNFINISHED, Forgotten
from rankwh.warehouse.manifest import FORMAT, Columns, Manifest, Schema
from rankwh.warehouse.mending import RUNS_COPY, mend
from rankwh.warehouse.migration import changed_tables, migrated_manifest
from rankwh.warehouse.store import LOCK, Warehouse, rebuild

log = logging.getLogger(__name__)

LOCK_WAIT_SECONDS = 3600


class SoundPart(Warehouse):
    """The warehouse as a writer reads it. A damaged day counts as not built, so it blocks no build or rebuild."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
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
        return f"files are missing or damaged on {listed(spans_of(self.damaged))}. {rebuild(self.damaged)}"


class Writer:
    """Tables are written under `folder`, out of every reader's sight, until `commit`."""

    def __init__(self, settings: Settings) -> None:
        self.warehouse = SoundPart(settings)
        self.root = self.warehouse.root
        self.run = max([now_ms(), *(commit.run + 1 for commit in self.warehouse.commits.values())])
        self._staging = self.root / STAGING / str(self.run)
        self.scratch = self._staging / "scratch"
        self.scratch.mkdir(parents=True)
        self.forgotten = Forgotten(self.root)
        self._anonymous: set[date] = set()

    def folder(self, table: str, day: date) -> Path:
        return self._staging / str(day) / table

    def new_folder(self, table: str, day: date) -> Path:
        """Where to write a table's day; the folder does not exist yet."""
        self._anonymous.discard(day)
        shutil.rmtree(folder := self.folder(table, day), ignore_errors=True)
        return folder

    def discard(self, day: date) -> None:
        shutil.rmtree(self._staging / str(day), ignore_errors=True)

    def files(self, table: str, days: Iterable[date]) -> list[Path]:
        return [file for day in days for file in sorted(self.folder(table, day).glob("*.parquet"))]

    def carry_over(self, day: date) -> None:
        """Complete a published day's new run with the tables that were not written again."""
        if day in self.warehouse.damaged:
            raise InputError(self.warehouse.damage_report())
        for table in self.warehouse.listing(day).keys() - {RUNS_COPY}:
            if not (folder := self.folder(table, day)).exists():
                folder.mkdir(parents=True)
                for file in self.warehouse.files(table, [day]):
                    try:
                        (folder / file.name).hardlink_to(file)
                    except OSError:  # Not every file system has links.
                        shutil.copyfile(file, folder / file.name)

    def anonymise(self, days: Iterable[date]) -> bool:
        """Take the forgotten users and their devices out of some staged days, and tell whether those had any."""
        days = [day for day in days if day not in self._anonymous]
        if not self.forgotten or not days:
            return False
        with self.anonymiser() as anonymiser:
            anonymiser.forget_devices(people_in(lambda table: self.files(table, days)))
            changed = [day for day in days if anonymiser.anonymise(self._staging / str(day))]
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

            self.anonymise(days)
            staged = {table: {day: files for day in days if (files := self.files(table, [day]))} for table in schema}
            write_catalog_tables(self.warehouse.settings, self.scratch, staged, schema)

    def commit(self, days: Iterable[date], schema: Schema) -> None:
        days = list(days)
        self.anonymise(days)
        if schema:
            self._add_columns(schema, days)
        published = {day for day in days if self.folder("runs", day).exists()}
        for day in days:
            if day in published:
                shutil.copytree(self.folder("runs", day), self.new_folder(RUNS_COPY, day))
            for staged in list((self._staging / str(day)).iterdir()):
                _move(staged, run_folder(self.root, staged.name, day, self.run))
            (draft := self._staging / f"{day}.marker").write_text(as_text(list_files(self.root, day, self.run)))
            sync(draft)
        (self.root / "commits").mkdir(exist_ok=True)
        for day in days:
            (self._staging / f"{day}.marker").rename(
                Commit(day, self.run, now_ms() + MARKER_DELAY_MS, day in published).marker(self.root)
            )
            self.warehouse.damaged.pop(day, None)
        sync(self.root / "commits")
        time.sleep(MARKER_DELAY_MS / 1000)

    def _add_columns(self, schema: Schema, days: list[date]) -> None:
        """Add the new columns to the manifest and the catalog. None is ever removed, and days without one read null."""
        old = self.warehouse.stored_manifest
        with self.warehouse.connect([], []) as engine:
            tables = old.tables | {table: self._columns(engine, table, new, days) for table, new in schema.items()}
        if tables != old.tables:
            write_catalog(self.root, replace(old, root=str(self.root), tables=tables))

    def _columns(self, engine: DuckDB, table: str, new: Columns, days: list[date]) -> Columns:
        """Each column takes a type that holds its values in every stored file, since a view may open any."""
        columns = dict(self.warehouse.manifest.tables.get(table, {}))
        spelled = {name.lower(): name for name in columns}
        staged = types_in(engine, self.files(table, days))
        stored = None
        for given, column in new.items():
            name = spelled.get(given.lower(), given)
            types = staged[name.lower()] | {column["type"]}
            if name in columns and types != {columns[name]["type"]}:
                stored = stored or types_in(engine, self._stored_files(table))
                types |= stored[name.lower()]
            columns[name] = column | {"type": common_type(types)}
        return columns

    def _stored_files(self, table: str) -> list[Path]:
        runs = {
            each.folder(self.root, table): each.listing(self.root).get(table, {}) for each in read_commits(self.root)
        }
        return [folder / name for folder, sizes in runs.items() if are_whole(folder, sizes) for name in sizes]


@contextlib.contextmanager
def open_writer(settings: Settings, *, wait: bool = True) -> Iterator[Writer]:
    """A reader that saves its results passes wait=False. Another writer is then an error at once, and the warehouse
    is not migrated, which would delete files that the reader has yet to read."""
    root = settings.warehouse_path
    is_new = not root.exists()
    try:
        root.mkdir(parents=True, exist_ok=True)
        with _lock(root, wait):
            found = Warehouse(settings)
            if found.commits and found.manifest.simulated != settings.simulated:
                raise InputError(f"simulated and real data cannot share {root}. Name another warehouse.")
            try:
                delete_leftovers(root)
                mend(root)
                if wait:
                    _migrate(settings)
                writer = Writer(settings)
                yield writer
                delete_replaced(root)
                if writer.warehouse.damaged:
                    log.warning("In %s, %s", root, writer.warehouse.damage_report())
                if writer.forgotten.is_unfinished:
                    log.warning(UNFINISHED)
            finally:
                delete_leftovers(root)
                if is_new and [path.name for path in root.iterdir()] in ([], [LOCK]):
                    shutil.rmtree(root)
    except OSError as error:
        raise InputError(
            f"cannot write {error.filename or root}: {error.strerror}.\n"
            "Free some space or check the permissions, then run again. Every published day is whole."
        ) from error


def _migrate(settings: Settings) -> None:
    """Store the days of format 1 in format 2. What is left to do shows in the markers, so a kill loses nothing."""
    root = settings.warehouse_path
    if (stored := Manifest.read(root)) and stored.format < FORMAT:
        write_catalog(root, migrated_manifest(stored))
        log.warning("%s is upgraded to format %d, which earlier releases cannot open.", root, FORMAT)
    if not (old := [commit for commit in read_commits(root) if changed_tables(commit.listing(root))]):
        return
    writer = Writer(settings)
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
def _lock(root: Path, wait: bool) -> Iterator[None]:
    lock = FileLock(root / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if wait:
            log.warning("Another build is writing to %s; waiting for it.", root)
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS if wait else 0)
        except Timeout:
            raise InputError(f"another build is still writing to {root}. Run again once it ends.") from None
    try:
        yield
    finally:
        lock.release()


def _move(staged: Path, target: Path) -> None:
    for file in staged.iterdir():
        sync(file)
    sync(staged)
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.rename(target)
    sync(target.parent)
