"""Deletes the files that no published day needs. The caller must hold the writer's lock."""

import itertools
from datetime import date

from rankwh.warehouse.commits import (
    announce_sweep,
    claim_key,
    current_commits,
    is_hiding_days,
    now_ms,
    read_commits,
    run_folder,
)
from rankwh.warehouse.place import STAGING, Place

# A query that began before a day was replaced may still be reading the old files.
GRACE_SECONDS = 3600


def delete_leftovers(root: Place) -> None:
    """Clean up after a writer that was stopped. Its staging folder names the days that it may have moved into place.

    A writer that has lost its lock may yet wake up and write a marker, so a run that it has claimed is published.
    """
    committed = {(str(commit.day), str(commit.run)) for commit in read_commits(root)}
    for staged in sorted(root.find(f"{STAGING}/*/????-??-??")):
        _, run, day = staged.split("/")
        if (day, run) not in committed and (folders := root.find(run_folder("*", day, run))):
            marker, _, listing = root.claim(claim_key(day, run), b"").partition(b"\n")
            if marker:
                root.write(marker.decode(), listing)
            else:
                root.delete(folders)
    if is_hiding_days(root):
        _delete_unpublished(root)
    root.delete([STAGING, *root.find(".draft-*"), *root.find("reported/*/.draft-*")])


def delete_replaced(root: Place) -> None:
    """Delete the runs that were replaced over an hour ago. A damaged one goes at once, as its files break the views."""
    commits, replaced = read_commits(root), []
    for old, new in itertools.pairwise(commits):
        if old.day != new.day:
            continue
        if new.visible_ms > now_ms() - GRACE_SECONDS * 1000:
            if not old.damaged_tables(root):
                continue
            announce_sweep(root)
        replaced.append(old)
    root.delete([folder for old in replaced for folder in root.find(old.folder("*"))])
    root.delete(old.marker for old in replaced)


def sweep(root: Place, before: date = date.min) -> None:
    """Delete, at once, every replaced run and every day before the one given."""
    announce_sweep(root, before)
    _delete_unpublished(root)


def _delete_unpublished(root: Place) -> None:
    commits = current_commits(root).values()
    days = {str(commit.day) for commit in commits}
    runs = {(f"dt={commit.day}", f"run={commit.run}") for commit in commits}
    root.delete([key for key in root.find("data/*/dt=????-??-??/run=*") if tuple(key.split("/")[2:]) not in runs])
    root.delete([key for key in root.find("data/*/dt=????-??-??") if key[-10:] not in days])
    root.delete([key for key in root.find("reported/*/????-??-??.json") if key.removesuffix(".json")[-10:] not in days])
    root.delete({*root.find("commits/*.ok")} - {commit.marker for commit in commits})
    root.settle("commits")
    root.drop_copies((str(commit.day), commit.run) for commit in commits)
    if is_hiding_days(root):  # The pruned days' files are gone, so stop hiding those days: they may be built again.
        announce_sweep(root)
