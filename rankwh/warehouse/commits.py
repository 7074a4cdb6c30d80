"""The folder `commits`, which says what is published. sql/queries/warehouse/view.sql reads it for BI tools.

DAY_RUN_VISIBLE.ok           commits all tables of a day, and lists their files, as "TABLE/NAME SIZE"
DAY_RUN_VISIBLE.refused.ok   does the same for a day that was never published, whose one table is daily_status
VISIBLE_DAY.sweep            hides the days before DAY, and fails the queries that began before files were deleted
"""

import re
import time
from dataclasses import dataclass
from datetime import date

from rankwh.warehouse.place import STAGING, Place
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

    @property
    def marker(self) -> str:
        return f"commits/{self.day}_{self.run}_{self.visible_ms}{'' if self.is_published else '.refused'}.ok"

    def folder(self, table: str) -> str:
        return run_folder(table, self.day, self.run)

    def files(self, table: str, listing: Listing) -> list[str]:
        return [f"{self.folder(table)}/{name}" for name in sorted(listing.get(table, {}))]

    def marker_text(self, root: Place) -> str:
        return (root.read(self.marker) or b"").decode(errors="replace")

    def listing(self, root: Place) -> Listing:
        """The files that the run must have. If its marker is empty or damaged, the files on disk stand in."""
        text = self.marker_text(root)
        # `runs` is listed after the other tables, so a marker that was cut short lacks it.
        if not re.fullmatch(r"(\w+/\S+ \d+\n)+", text) or (self.is_published and "\nruns/" not in text):
            lost = {table: {"data.parquet": _UNKNOWN} for table in (_NEVER_ABSENT if self.is_published else [STATUS])}
            return lost | list_files(root, self.folder("*"))
        listing: Listing = {}
        for table, name, size in re.findall(r"(\w+)/(\S+) (\d+)", text):
            listing.setdefault(table, {})[name] = int(size)
        return listing

    def damaged_tables(self, root: Place) -> list[str]:
        return [table for table, sizes in self.listing(root).items() if not root.are_whole(self.folder(table), sizes)]


def run_folder(table: str, day: date | str, run: int | str) -> str:
    return f"data/{table}/dt={day}/run={run}"


def claim_key(day: date | str, run: int | str) -> str:
    """Its writer claims a run with the marker's key and text. A later writer that would delete it claims it first."""
    return f"{STAGING}/{run}/{day}.claim"


def read_commits(root: Place) -> list[Commit]:
    """Every commit, replaced ones too, by day and run."""
    names = root.names("commits")
    markers = filter(None, (re.fullmatch(r"([\d-]{10})_(\d+)_(\d+)(\.refused)?\.ok", name) for name in names))
    commits = (Commit(date.fromisoformat(each[1]), int(each[2]), int(each[3]), not each[4]) for each in markers)
    first = _first_day(names)
    return sorted(commit for commit in commits if commit.day >= first)


def current_commits(root: Place) -> dict[date, Commit]:
    return {commit.day: commit for commit in read_commits(root)}


def list_files(root: Place, folders: str) -> Listing:
    """The files in the folders that match a glob, whose one `*` stands for the table."""
    listing: Listing = {}
    table = folders.split("/").index("*")
    for key in root.find(f"{folders}/*.parquet"):
        parts = key.split("/")
        listing.setdefault(parts[table], {})[parts[-1]] = root.size_if_whole(key) or _UNKNOWN
    return listing


def as_text(listing: Listing) -> str:
    lines = (f"{table}/{name} {size}\n" for table in listing for name, size in listing[table].items())
    return "".join(sorted(lines, key=lambda line: (line.startswith("runs"), line)))


def announce_sweep(root: Place, before: date = date.min) -> None:
    """Call this before deleting files that a running query may need. It also hides the days before `before`."""
    earlier = root.find("commits/*.sweep")
    (draft := root.local / STAGING / "sweep").parent.mkdir(parents=True, exist_ok=True)
    draft.touch()
    root.rename(draft, latest := f"commits/{now_ms() + MARKER_DELAY_MS}_{before}.sweep")
    root.settle("commits")
    time.sleep(MARKER_DELAY_MS / 1000)
    root.delete({*earlier} - {latest})


def is_hiding_days(root: Place) -> bool:
    return _first_day(root.names("commits")) > date.min


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def _first_day(names: list[str]) -> date:
    sweeps = filter(None, (re.fullmatch(r"\d+_([\d-]{10})\.sweep", name) for name in names))
    return max((date.fromisoformat(sweep[1]) for sweep in sweeps), default=date.min)
