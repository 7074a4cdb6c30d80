"""Reading the warehouse. No reader takes a lock or opens the catalog.

warehouse.json                       format version and columns
rankwh.duckdb                        views for BI tools
data/TABLE/dt=DAY/run=RUN/*.parquet  never overwritten
commits/DAY_RUN_VISIBLE.ok           an empty file that commits all tables of a day
reported/RULE/DAY.json               the alerts that have been reported for a day
"""

import contextlib
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from rankwh.days import Span, spans_of
from rankwh.engines.duck import DuckDB, identifier, parquet
from rankwh.errors import InputError, listed
from rankwh.settings import Settings
from rankwh.warehouse import catalog
from rankwh.warehouse.manifest import Manifest


@dataclass(frozen=True, order=True)
class Commit:
    day: date
    run: int
    visible_ms: int

    @property
    def marker(self) -> str:
        return f"{self.day}_{self.run}_{self.visible_ms}.ok"


def read_commits(root: Path) -> list[Commit]:
    """Every commit, superseded ones too, by day and run."""
    names = (re.fullmatch(r"([\d-]{10})_(\d+)_(\d+)\.ok", file.name) for file in (root / "commits").glob("*.ok"))
    return sorted(Commit(date.fromisoformat(name[1]), int(name[2]), int(name[3])) for name in names if name)


def run_folder(root: Path, table: str, day: date, run: int) -> Path:
    return root / "data" / table / f"dt={day}" / f"run={run}"


class Warehouse:
    """The published days as they stood when it was opened."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.root = settings.warehouse_path
        # Commits first: the manifest is written before them, so it then describes them all.
        self.runs = {commit.day: commit.run for commit in read_commits(self.root)}
        self.manifest = Manifest.read(self.root) or Manifest(str(self.root), settings.simulated)

    @classmethod
    def open(cls, settings: Settings) -> "Warehouse":
        """A warehouse that has days. If it was moved or copied, its catalog is pointed at its own data."""
        warehouse = cls(settings)
        if not warehouse.runs or not warehouse.manifest.tables:
            raise InputError(f"{warehouse.root} has no days yet. Build one with `rankwh metrics --date DAY`.")
        if warehouse.has_stale_catalog:
            from filelock import FileLock

            # A writer that holds the lock does the same, and we need no catalog to read a read-only copy.
            with contextlib.suppress(OSError), FileLock(warehouse.root / "writer.lock", timeout=0):
                cls(settings).mend_catalog()
        return warehouse

    @property
    def has_stale_catalog(self) -> bool:
        return self.manifest.root != str(self.root) or not (self.root / catalog.NAME).exists()

    def mend_catalog(self) -> None:
        """Only for the holder of the lock."""
        if self.manifest.tables and self.has_stale_catalog:
            self.manifest = replace(self.manifest, root=str(self.root))
            catalog.write_catalog(self.root, self.manifest)

    @property
    def days(self) -> list[date]:
        return list(self.runs)

    def days_in(self, span: Span) -> list[date]:
        """The published days of a span; it must have one."""
        if days := [day for day in self.runs if day in span]:
            return days
        raise InputError(
            f"nothing is published for {span}; the warehouse has {listed(spans_of(self.runs))}.\n"
            f"Build it with `rankwh metrics {span.options}`."
        )

    def files(self, table: str, days: Iterable[date]) -> list[Path]:
        folders = (run_folder(self.root, table, day, self.runs[day]) for day in days if day in self.runs)
        return [file for folder in folders for file in sorted(folder.glob("*.parquet"))]

    def select(self, table: str, days: Iterable[date]) -> str:
        """A table's rows on some days, with every column that the table has ever had."""
        columns = self.manifest.tables[table]
        nothing = catalog.empty_select(columns)
        if not (files := self.files(table, days)):
            return nothing
        names = ", ".join(map(identifier, columns))
        return f"select {names} from (({nothing}) union all by name select * from {parquet(files)})"

    @contextlib.contextmanager
    def connect(self, tables: Iterable[str], days: Iterable[date]) -> Iterator[DuckDB]:
        """An engine with a view of each table that holds just those days, so history costs nothing."""
        days = list(days)
        settings = self.settings
        with (
            tempfile.TemporaryDirectory(prefix="rankwh-") as scratch,
            DuckDB(Path(scratch), timezone=settings.timezone, memory_limit=settings.memory_limit) as engine,
        ):
            engine.execute(catalog.PERCENTILE)
            for table in tables:
                engine.view(table, self.select(table, days))
            yield engine
