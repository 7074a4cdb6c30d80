"""What a warehouse can mend without the logs: its catalog, its `runs` and the lists in its markers."""

import logging
from dataclasses import replace

from rankwh.engines import EngineError
from rankwh.engines.duck import parquet, scratch_engine
from rankwh.package.rendering import Package
from rankwh.results.rows import Row
from rankwh.warehouse import catalog
from rankwh.warehouse.commits import Commit, Listing, as_text, current_commits
from rankwh.warehouse.manifest import Manifest
from rankwh.warehouse.place import Place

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


def needs_mending(root: Place, manifest: Manifest) -> bool:
    return not catalog.is_sound(root, manifest) or any(
        as_text(listing := commit.listing(root)) != commit.marker_text(root)
        or not root.are_whole(commit.folder("runs"), listing.get("runs", {}))
        for commit in current_commits(root).values()
    )


def mend(root: Place) -> None:
    """Restore damaged `runs` files, markers and the catalog. The caller must hold the writer's lock."""
    if not (manifest := Manifest.read(root)):
        return
    for commit in current_commits(root).values():
        listing = commit.listing(root)
        if "runs" in listing and not _has_sound_runs(root, commit, listing):
            listing |= _restore_runs(root, commit, listing)
        if as_text(listing) != commit.marker_text(root):
            root.write(commit.marker, as_text(listing).encode())
    if not catalog.is_sound(root, manifest):
        catalog.write_catalog(root, replace(manifest, root=str(root)))


def _has_sound_runs(root: Place, commit: Commit, listing: Listing) -> bool:
    """Whether the `runs` files can be read. One that differs from its copy is read in full to find out."""
    folder, copies = commit.folder("runs"), commit.folder(RUNS_COPY)
    if not root.are_whole(folder, listing["runs"]):
        return False
    if all(root.read(f"{copies}/{name}") == root.read(f"{folder}/{name}") for name in listing.get(RUNS_COPY, {})):
        return True
    try:
        with scratch_engine() as engine:
            return bool(engine.execute(f"select * from {parquet(root.fetch(commit.files('runs', listing)))}"))
    except EngineError:
        return False


def _restore_runs(root: Place, commit: Commit, listing: Listing) -> Listing:
    def is_whole(table: str) -> bool:
        return table in listing and root.are_whole(commit.folder(table), listing[table])

    if is_whole(RUNS_COPY):
        for copy in root.fetch(commit.files(RUNS_COPY, listing)):
            root.write(f"{commit.folder('runs')}/{copy.name}", copy.read_bytes())
        log.warning("The record of the builds of %s was damaged, and was restored from its copy.", commit.day)
        return {}
    if not all(map(is_whole, _RECOVERED_FROM)):
        return {}
    with scratch_engine() as engine:
        for table in _RECOVERED_FROM:
            engine.read_parquet(table, root.fetch(commit.files(table, listing)))
        engine.copy(Package("duckdb").query("warehouse/recovered_run", commit=commit), file := engine.scratch / "runs")
        content = file.read_bytes()
    for table in ("runs", RUNS_COPY):
        root.write(f"{commit.folder(table)}/data.parquet", content)
    log.warning("The record of the builds of %s was damaged, and was drawn up again from its tables.", commit.day)
    return {table: {"data.parquet": len(content)} for table in ("runs", RUNS_COPY)}
