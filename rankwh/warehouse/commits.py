"""The folder `commits`, which says what is published. sql/queries/warehouse/view.sql reads it for BI tools.

DAY_RUN_VISIBLE.ok           commits all tables of a day, and lists their files, as "TABLE/NAME SIZE"
DAY_RUN_VISIBLE.refused.ok   does the same for a day that was never published, whose one table is daily_status
VISIBLE_DAY.sweep            hides the days before DAY, and fails the queries that began before files were deleted
"""

import os
import re
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from rankwh.results.saving import sync
from rankwh.warehouse.tables import STATUS

# A marker takes effect this long after its time is chosen, so it exists by then for every reader.
MARKER_DELAY_MS = 50
# No published day is without these, so one that is not on disk is lost, even if the marker no longer lists it.
_NEVER_ABSENT = (
    *("recommendation_metrics", "credited_events", "rejected_rows", "runs"),
    *("daily_metrics", "daily_segment_metrics", "daily_positions", "daily_exposure", "daily_item_exposure"),
    *("daily_quality", "daily_quality_reasons"),
)
# The size that is listed for a file that was damaged before its size was known.
_UNKNOWN = -1

# The size of each file of a run, by table and name.
Listing = dict[str, dict[str, int]]


@dataclass(frozen=True, order=True)
class Commit:
    day: date
    run: int
    visible_ms: int
    is_published: bool = True

    def marker(self, root: Path) -> Path:
        return root / "commits" / f"{self.day}_{self.run}_{self.visible_ms}{'' if self.is_published else '.refused'}.ok"

    def folder(self, root: Path, table: str) -> Path:
        return run_folder(root, table, self.day, self.run)

    def marker_text(self, root: Path) -> str:
        try:
            return self.marker(root).read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return ""

    def listing(self, root: Path) -> Listing:
        """The files that the run must have. If its marker is empty or damaged, the files on disk stand in."""
        text = self.marker_text(root)
        # `runs` is listed after the other tables, so a marker that was cut short lacks it.
        if not re.fullmatch(r"(\w+/\S+ \d+\n)+", text) or (self.is_published and "\nruns/" not in text):
            lost = {table: {"data.parquet": _UNKNOWN} for table in (_NEVER_ABSENT if self.is_published else [STATUS])}
            return lost | list_files(root, self.day, self.run)
        listing: Listing = {}
        for table, name, size in re.findall(r"(\w+)/(\S+) (\d+)", text):
            listing.setdefault(table, {})[name] = int(size)
        return listing

    def damaged_tables(self, root: Path) -> list[str]:
        return [table for table, sizes in self.listing(root).items() if not are_whole(self.folder(root, table), sizes)]


def run_folder(root: Path, table: str, day: date, run: int) -> Path:
    return root / "data" / table / f"dt={day}" / f"run={run}"


def read_commits(root: Path) -> list[Commit]:
    """Every commit, replaced ones too, by day and run."""
    names = [file.name for file in (root / "commits").glob("*")]
    markers = filter(None, (re.fullmatch(r"([\d-]{10})_(\d+)_(\d+)(\.refused)?\.ok", name) for name in names))
    first = _first_day(names)
    commits = (
        Commit(date.fromisoformat(marker[1]), int(marker[2]), int(marker[3]), not marker[4]) for marker in markers
    )
    return sorted(commit for commit in commits if commit.day >= first)


def current_commits(root: Path) -> dict[date, Commit]:
    return {commit.day: commit for commit in read_commits(root)}


def list_files(root: Path, day: date, run: int) -> Listing:
    listing: Listing = {}
    for file in (root / "data").glob(f"*/dt={day}/run={run}/*.parquet"):
        listing.setdefault(file.parents[2].name, {})[file.name] = _size_if_whole(file) or _UNKNOWN
    return listing


def as_text(listing: Listing) -> str:
    lines = (f"{table}/{name} {size}\n" for table in listing for name, size in listing[table].items())
    return "".join(sorted(lines, key=lambda line: (line.startswith("runs"), line)))


def are_whole(folder: Path, sizes: dict[str, int]) -> bool:
    return all(_size_if_whole(folder / name) == size for name, size in sizes.items())


def announce_sweep(root: Path, before: date = date.min) -> None:
    """Call this before deleting files that a running query may need. It also hides the days before `before`."""
    (folder := root / "commits").mkdir(exist_ok=True)
    earlier = list(folder.glob("*.sweep"))
    (latest := folder / f"{now_ms() + MARKER_DELAY_MS}_{before}.sweep").touch()
    sync(folder)
    time.sleep(MARKER_DELAY_MS / 1000)
    for file in earlier:
        if file != latest:
            file.unlink()


def is_hiding_days(root: Path) -> bool:
    return _first_day([file.name for file in (root / "commits").glob("*.sweep")]) > date.min


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def _first_day(names: list[str]) -> date:
    sweeps = filter(None, (re.fullmatch(r"\d+_([\d-]{10})\.sweep", name) for name in names))
    return max((date.fromisoformat(sweep[1]) for sweep in sweeps), default=date.min)


def _size_if_whole(file: Path) -> int | None:
    """The file's size, or None if it is missing or lacks the four bytes that end every Parquet file."""
    try:
        with file.open("rb") as stream:
            before_end = stream.seek(-4, os.SEEK_END)
            return before_end + 4 if before_end and stream.read() == b"PAR1" else None
    except PermissionError:
        raise
    except OSError:
        return None
