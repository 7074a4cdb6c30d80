"""Deletes the files that no published day needs. The caller must hold the writer's lock."""

import itertools
import shutil
from datetime import date
from pathlib import Path

from rankwh.results.saving import sync
from rankwh.warehouse.commits import announce_sweep, current_commits, is_hiding_days, now_ms, read_commits

STAGING = ".staging"
# A query that began before a day was replaced may still be reading the old files.
GRACE_SECONDS = 3600


def delete_leftovers(root: Path) -> None:
    """Clean up after a writer that was stopped. Its staging folder names the days that it may have moved into place."""
    committed = {(str(commit.day), str(commit.run)) for commit in read_commits(root)}
    for staged in (root / STAGING).glob("*/????-??-??"):
        if (staged.name, staged.parent.name) not in committed:
            _delete_run(root, staged.name, staged.parent.name)
    for leftover in [root / STAGING, *root.glob(".draft-*"), *root.glob("reported/*/.draft-*")]:
        shutil.rmtree(leftover, ignore_errors=True)
    if is_hiding_days(root):
        _delete_unpublished(root)


def delete_replaced(root: Path) -> None:
    """Delete the runs that were replaced over an hour ago. A damaged one goes at once, as its files break the views."""
    for old, new in itertools.pairwise(read_commits(root)):
        if old.day != new.day:
            continue
        if new.visible_ms > now_ms() - GRACE_SECONDS * 1000:
            if not old.damaged_tables(root):
                continue
            announce_sweep(root)
        _delete_run(root, str(old.day), str(old.run))
        old.marker(root).unlink()


def sweep(root: Path, before: date = date.min) -> None:
    """Delete, at once, every replaced run and every day before the one given."""
    announce_sweep(root, before)
    _delete_unpublished(root)


def _delete_unpublished(root: Path) -> None:
    commits = current_commits(root).values()
    runs = {(f"dt={commit.day}", f"run={commit.run}") for commit in commits}
    markers = {commit.marker(root) for commit in commits}
    for day in root.glob("data/*/dt=????-??-??"):
        for run in day.glob("run=*"):
            if (day.name, run.name) not in runs:
                shutil.rmtree(run)
        if not any(day.iterdir()):
            day.rmdir()
    days = {str(commit.day) for commit in commits}
    for file in root.glob("reported/*/????-??-??.json"):
        if file.stem not in days:
            file.unlink()
    for marker in set(root.glob("commits/*.ok")) - markers:
        marker.unlink()
    sync(root / "commits")
    if is_hiding_days(root):  # The pruned days' files are gone, so stop hiding those days: they may be built again.
        announce_sweep(root)


def _delete_run(root: Path, day: str, run: str) -> None:
    for folder in (root / "data").glob(f"*/dt={day}/run={run}"):
        shutil.rmtree(folder)
