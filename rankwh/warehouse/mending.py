"""What a warehouse can mend without the logs: its catalog, its `runs` and the lists in its markers."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from rankwh.engines import EngineError
from rankwh.engines.duck import DuckDB, parquet
from rankwh.package.rendering import Package
from rankwh.results.rows import Row
from rankwh.results.saving import replacing
from rankwh.warehouse import catalog
from rankwh.warehouse.commits import Commit, Listing, are_whole, as_text, current_commits
from rankwh.warehouse.manifest import Manifest

log = logging.getLogger(__name__)

# Every build reads every day's `runs`, so each is stored a second time, as if it were a table of this name.
RUNS_COPY = "runs_copy"
_RECOVERED_FROM = (
    "recommendation_metrics",
    "credited_events",
    "daily_metrics",
    "daily_segment_metrics",
    "daily_quality",
)


def is_recovered(run: Row) -> bool:
    """Whether a row of `runs` was rebuilt from the day's tables. Its counts of log rows are then approximate."""
    return run["version"] is None


def needs_mending(root: Path, manifest: Manifest) -> bool:
    return not catalog.is_sound(root, manifest) or any(
        as_text(listing := commit.listing(root)) != commit.marker_text(root)
        or not are_whole(commit.folder(root, "runs"), listing.get("runs", {}))
        for commit in current_commits(root).values()
    )


def mend(root: Path) -> None:
    """Restore damaged `runs` files, markers and the catalog. The caller must hold the writer's lock."""
    if not (manifest := Manifest.read(root)):
        return
    for commit in current_commits(root).values():
        listing = commit.listing(root)
        if "runs" in listing and not _has_sound_runs(root, commit, listing["runs"]):
            listing |= _restore_runs(root, commit, listing)
        if as_text(listing) != commit.marker_text(root):
            with replacing(commit.marker(root), drafts=root) as draft:
                draft.write_text(as_text(listing), encoding="utf-8")
    if not catalog.is_sound(root, manifest):
        catalog.write_catalog(root, replace(manifest, root=str(root)))


def _has_sound_runs(root: Path, commit: Commit, sizes: dict[str, int]) -> bool:
    """Whether the `runs` files can be read. One that differs from its copy is read in full to find out."""
    folder, copies = commit.folder(root, "runs"), commit.folder(root, RUNS_COPY)
    if not are_whole(folder, sizes):
        return False
    if all(copy.read_bytes() == (folder / copy.name).read_bytes() for copy in copies.glob("*.parquet")):
        return True
    try:
        with DuckDB(root) as engine:
            return bool(engine.execute(f"select * from {parquet(folder / name for name in sizes)}"))
    except EngineError:
        return False


def _restore_runs(root: Path, commit: Commit, listing: Listing) -> Listing:
    folder, copies = commit.folder(root, "runs"), commit.folder(root, RUNS_COPY)
    folder.mkdir(parents=True, exist_ok=True)
    if RUNS_COPY in listing and are_whole(copies, listing[RUNS_COPY]):
        for name in listing[RUNS_COPY]:
            with replacing(folder / name, drafts=root) as draft:
                shutil.copyfile(copies / name, draft)
        log.warning("The record of the builds of %s was damaged, and was restored from its copy.", commit.day)
        return {}
    if not all(table in listing and are_whole(commit.folder(root, table), listing[table]) for table in _RECOVERED_FROM):
        return {}
    with replacing(file := folder / "data.parquet", drafts=root) as draft, DuckDB(draft.parent) as engine:
        for table in _RECOVERED_FROM:
            engine.read_parquet(table, [commit.folder(root, table) / name for name in listing[table]])
        sql = Package("duckdb").query("warehouse/recovered_run", commit=commit)
        engine.copy(sql, draft)
    log.warning("The record of the builds of %s was damaged, and was drawn up again from its tables.", commit.day)
    copies.mkdir(parents=True, exist_ok=True)
    with replacing(copies / file.name, drafts=root) as draft:
        shutil.copyfile(file, draft)
    return {table: {file.name: file.stat().st_size} for table in ("runs", RUNS_COPY)}
