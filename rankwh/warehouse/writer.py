"""Writing the warehouse: one writer, and each day's tables all old or all new, whatever happens."""

import contextlib
import itertools
import logging
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout

from rankwh.errors import InputError
from rankwh.saving import sync
from rankwh.settings import Settings
from rankwh.warehouse.catalog import write_catalog
from rankwh.warehouse.manifest import Schema
from rankwh.warehouse.store import Commit, Warehouse, read_commits, run_folder

log = logging.getLogger(__name__)

# A query that began before a day was replaced may still be reading the old files.
GRACE_SECONDS = 3600
LOCK_WAIT_SECONDS = 3600
# A marker takes effect this long after its time is chosen, so it exists by then for every reader.
MARKER_DELAY_MS = 50
_STAGING = ".staging"


class Writer:
    """Tables are written under `folder`, out of every reader's sight, until `commit`."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.root = warehouse.root
        self.run = max([_now_ms(), *(run + 1 for run in warehouse.runs.values())])
        self._staging = self.root / _STAGING / str(self.run)
        self.scratch = self._staging / "scratch"

    def folder(self, table: str, day: date) -> Path:
        return self._staging / str(day) / table

    def new_folder(self, table: str, day: date) -> Path:
        """Where to write a table's day; the folder does not exist yet."""
        shutil.rmtree(folder := self.folder(table, day), ignore_errors=True)
        return folder

    def discard(self, day: date) -> None:
        shutil.rmtree(self._staging / str(day), ignore_errors=True)

    def files(self, table: str, days: Iterable[date]) -> list[Path]:
        return [file for day in days for file in sorted(self.folder(table, day).glob("*.parquet"))]

    def carry_over(self, day: date) -> None:
        """Complete a published day's new run with the tables that were not written again."""
        for table in self.warehouse.manifest.tables:
            if not (folder := self.folder(table, day)).exists():
                folder.mkdir(parents=True)
                for file in self.warehouse.files(table, [day]):
                    try:
                        (folder / file.name).hardlink_to(file)
                    except OSError:  # Not every file system has links.
                        shutil.copyfile(file, folder / file.name)

    def commit(self, days: Iterable[date], schema: Schema) -> None:
        self._add_columns(schema)
        days = list(days)
        for day in days:
            for staged in (self._staging / str(day)).iterdir():
                _move(staged, run_folder(self.root, staged.name, day, self.run))
        (self.root / "commits").mkdir(exist_ok=True)
        for day in days:
            (self.root / "commits" / Commit(day, self.run, _now_ms() + MARKER_DELAY_MS).marker).touch()
        sync(self.root / "commits")
        time.sleep(MARKER_DELAY_MS / 1000)

    def _add_columns(self, schema: Schema) -> None:
        """A column stays once it has been published; days without it read null."""
        old = self.warehouse.manifest
        tables = dict(old.tables)
        for table, columns in schema.items():
            spelled = {name.lower(): name for name in tables.get(table, {})}
            tables[table] = tables.get(table, {}) | {spelled.get(n.lower(), n): c for n, c in columns.items()}
        if tables != old.tables:
            write_catalog(self.root, replace(old, tables=tables))


@contextlib.contextmanager
def open_writer(settings: Settings, *, wait: bool = True) -> Iterator[Writer]:
    """With wait=False, another writer is an error at once."""
    root = settings.warehouse_path
    is_new = not root.exists()
    try:
        root.mkdir(parents=True, exist_ok=True)
        with _lock(root, wait):
            warehouse = Warehouse(settings)
            if warehouse.runs and warehouse.manifest.simulated != settings.simulated:
                raise InputError(f"simulated and real data cannot share {root}. Name another warehouse.")
            warehouse.mend_catalog()
            _remove_uncommitted(root)
            writer = Writer(warehouse)
            writer.scratch.mkdir(parents=True)
            try:
                yield writer
                _remove_superseded(root)
            finally:
                _remove_uncommitted(root)
                if is_new and [path.name for path in root.iterdir()] in ([], ["writer.lock"]):
                    shutil.rmtree(root)
    except OSError as error:
        raise InputError(
            f"cannot write {error.filename or root}: {error.strerror}.\n"
            "Free some space or check the permissions, then run again. Every published day is whole."
        ) from error


@contextlib.contextmanager
def _lock(root: Path, wait: bool) -> Iterator[None]:
    lock = FileLock(root / "writer.lock")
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


def _remove_uncommitted(root: Path) -> None:
    """A staging folder names the days of a run that may have stopped between moving and committing."""
    committed = {(str(commit.day), str(commit.run)) for commit in read_commits(root)}
    for staged in (root / _STAGING).glob("*/????-??-??"):
        if (staged.name, staged.parent.name) not in committed:
            _remove_run(root, staged.name, staged.parent.name)
    for leftover in [root / _STAGING, *root.glob(".draft-*")]:
        shutil.rmtree(leftover, ignore_errors=True)


def _remove_superseded(root: Path) -> None:
    commits = read_commits(root)
    for old, new in itertools.pairwise(commits):
        if old.day == new.day and new.visible_ms <= _now_ms() - GRACE_SECONDS * 1000:
            _remove_run(root, str(old.day), str(old.run))
            (root / "commits" / old.marker).unlink()


def _remove_run(root: Path, day: str, run: str) -> None:
    for folder in (root / "data").glob(f"*/dt={day}/run={run}"):
        shutil.rmtree(folder)


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
