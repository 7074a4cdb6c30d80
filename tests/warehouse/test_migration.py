"""Warehouses of format 1 open whole, and their first writer stores them in format 2."""

import itertools
import json
import shutil
import signal
from datetime import date

import duckdb
import filelock
import pytest

import rankwh
from rankwh.warehouse import DayStatus, Warehouse, catalog
from support.project import DAY, Project
from support.storage import ask_catalog, first_release, killed_at, second_release, stored_text, watching

STATUSES = {
    "first": {15: DayStatus("final")},
    "second": {
        13: DayStatus("final"),
        14: DayStatus(
            "doubtful",
            "it was forced, although 1 of 5 rows of impressions on 2023-07-14 were rejected, "
            "more than max_rejected (0.001) allows.",
        ),
        15: DayStatus("final"),
        16: DayStatus(
            "provisional", "2023-07-17.csv is empty, as after a failed export. Export it again, or remove it."
        ),
    },
}


def with_secrets(project):
    """The first release's warehouse, had its settings held a salt and its log a line that cannot be read."""
    salted = json.dumps({"impressions": {"columns": {"user_id": "md5('SECRET' || user_id)"}}})
    first_release(project)
    with duckdb.connect() as client:
        for table, sql in {
            "runs": f"select * replace (json_merge_patch(settings, $${salted}$$)::text as settings) from old",
            "rejected_rows": f"select date '{DAY}' as dt, 'no ts' as reason, 'r,a,SECRET@example.com' as detail",
        }.items():
            [file] = project.warehouse.glob(f"data/{table}/dt={DAY}/*/*")
            client.execute(f"create or replace table old as from '{file}'; copy ({sql}) to '{file}'")
    return project


def opened(project):
    return Warehouse.open(rankwh.load_settings(project.config))


def as_stored(project):
    """Each table's rows in the latest run of each day, read without rankwh."""
    days = {marker.name[:10]: marker.name.split("_")[1] for marker in sorted(project.warehouse.glob("commits/*.ok"))}
    tables = {}
    with duckdb.connect() as client:
        for table in json.loads((project.warehouse / "warehouse.json").read_text())["tables"]:
            runs = (project.warehouse / "data" / table / f"dt={day}" / f"run={run}" for day, run in days.items())
            files = [str(file) for run in runs for file in run.glob("*")]
            rows = client.execute("from read_parquet(?, hive_partitioning = false) order by all", [files])
            names = [name for name, *_ in rows.description]
            tables[table] = [dict(zip(names, row, strict=True)) for row in rows.fetchall()]
    return tables


def as_read(project, tables):
    warehouse = opened(project)
    with warehouse.connect(tables, warehouse.days) as engine:
        return {table: engine.rows(f"from {table} order by all") for table in tables}


def without_settings(tables):
    return tables | {"runs": [run | {"settings": None} for run in tables["runs"]]}


def format_of(project):
    return json.loads((project.warehouse / "warehouse.json").read_text())["format"]


@pytest.mark.parametrize(("release", "unpack"), [("first", first_release), ("second", second_release)])
def test_it_reads_the_same_before_and_after_the_migration(project, monkeypatch, release, unpack):
    expected = without_settings(as_stored(unpack(project)))
    statuses = {date(2023, 7, day): status for day, status in STATUSES[release].items()}

    def assert_whole():
        assert without_settings(as_read(project, expected)) == expected
        assert opened(project).statuses() == statuses
        assert len(project.query("from daily_status")) == len(statuses)
        # This also holds the stored rules to the fingerprint of the settings.
        assert not any(row["differences"] for row in rankwh.verify("2023-07-13", DAY, config=project.config))
        with pytest.raises(rankwh.InputError, match=f"(?s)lacks shown_items.*rankwh metrics --date {min(statuses)}"):
            project.query("from shown_items")

    def refuse(*arguments, **options):
        raise PermissionError

    files = {file: file.read_bytes() for file in project.warehouse.rglob("*") if file.is_file()}
    with monkeypatch.context() as read_only:  # The permissions of a folder would not hold back root.
        read_only.setattr(filelock.FileLock, "acquire", refuse)
        assert_whole()
    assert {file: file.read_bytes() for file in project.warehouse.rglob("*") if file.is_file()} == files

    assert "upgraded to format 2" in project.run("repair").stderr and format_of(project) == 2
    assert_whole()
    found = ask_catalog(project.warehouse, "from daily_status order by dt")
    assert found == [[day, each.status, each.detail] for day, each in statuses.items()]

    migrated = opened(project).commits
    assert "upgraded" not in project.run("repair").stderr and opened(project).commits == migrated


def test_a_build_migrates_and_a_forgotten_user_stays_forgotten(project):
    second_release(project).build(DAY)
    assert format_of(project) == 2 and "anna42" not in stored_text(project)
    warehouse = opened(project)
    warehouse.require("shown_items", [date(2023, 7, 15)])
    with pytest.raises(rankwh.InputError, match="`rankwh metrics --date 2023-07-13 --to 2023-07-14`"):
        warehouse.require("shown_items", warehouse.days[:3])


def test_alerts_are_saved_in_format_1_and_migrated_with_it(project):
    assert "not updated" not in first_release(project).run("alerts", "--date", DAY).stderr
    saved = project.table("daily_alerts")
    assert saved and format_of(project) == 1
    rankwh.repair(config=project.config)
    assert project.table("daily_alerts") == saved and format_of(project) == 2


def test_a_damaged_day_holds_up_no_other_and_is_migrated_once_it_is_restored(project, tmp_path):
    folder = second_release(project).warehouse / "data" / "daily_positions" / "dt=2023-07-13"
    folder.rename(tmp_path / "backup")
    assert project.run("repair").exit_code == 2
    assert ask_catalog(project.warehouse, "select count(*) from daily_status") == [[3]]
    (tmp_path / "backup").rename(folder)
    assert project.run("repair").exit_code == 0
    assert ask_catalog(project.warehouse, "select count(*) from daily_status") == [[4]]


def assert_finishes(project, expected):
    """Whatever state a migration was left in, readers get the migrated rows, and the next writer stores them."""
    assert as_read(project, expected) == expected
    rankwh.repair(config=project.config)
    assert {table: rows for table, rows in as_stored(project).items() if table in expected} == expected
    assert format_of(project) == 2 and "SECRET" not in stored_text(project)
    assert len(list(project.warehouse.glob(f"data/runs/dt={DAY}/*"))) == 1 and not list(project.warehouse.glob(".*"))


def test_a_real_kill_loses_nothing_and_what_the_first_release_stored_in_the_clear_goes(project):
    figures = as_stored(with_secrets(project))["daily_metrics"]
    assert "md5('SECRET'" in stored_text(project) and "SECRET@" in stored_text(project)
    assert killed_at(project, "shutil.rmtree", "/data/", 2, "repair") == -signal.SIGKILL
    assert_finishes(project, {"daily_metrics": figures})
    assert project.query("select reason, detail from rejected_rows") == [{"reason": "no ts", "detail": None}]


def test_a_kill_at_any_point_loses_nothing(project, tmp_path, monkeypatch):
    """A kill leaves the files as they are, so each state that they pass through is copied, and then finished."""
    states = {}

    def keep(*paths):
        # States that differ only in how many tables' folders have been moved or deleted are alike, so few are kept.
        folders = len(list(project.warehouse.glob(f"data/*/dt={DAY}/*/*")))
        outside = itertools.chain(project.warehouse.glob("[!.]*"), project.warehouse.glob("commits/*"))
        key = (folders // 6, *sorted((file.name, file.stat().st_size) for file in outside if file.is_file()))
        if key not in states:
            states[key] = Project(shutil.copytree(project.folder, tmp_path / str(len(states))))

    with_secrets(project)
    with watching(keep):
        rankwh.repair(config=project.config)
    expected = as_read(project, ["daily_status", "runs", "rejected_rows", "recommendation_metrics"])
    assert len(states) >= 10
    # Each copy would get a catalog of its own, which nothing here reads.
    monkeypatch.setattr(catalog, "_write_views", lambda root, manifest: (root / catalog.NAME).touch())
    for state in states.values():
        assert_finishes(state, expected)
