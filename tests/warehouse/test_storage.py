"""The storage promises, with real processes."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from math import log2

import duckdb
import pytest
from pytest import approx

import rankwh
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.warehouse import commits, deleting
from support.project import DAY, Project, at, shown
from support.storage import first_release, killed_at

NEXT_DAY = "2023-07-16"
BUILD = ["metrics", "--date", DAY, "--to", NEXT_DAY]
DRILLDOWN = """SELECT category, AVG(ndcg) as avg_ndcg, PERCENTILE(ndcg, 0.5) as p50_ndcg
FROM recommendation_metrics WHERE dt = '2023-07-15'
GROUP BY category ORDER BY avg_ndcg DESC"""
# How many requests each of five tables says that a day has.
SIZES = """
select dt::text, list(size order by size) from (
    select dt, count(*) as size from recommendation_metrics group by dt
    union all select dt, requests from daily_metrics where metric = 'ap'
    union all select dt, impressions from daily_exposure
    union all select dt, row_count from daily_quality
    union all select dt, requests from runs where is_current
) group by dt order by dt"""


def logs_of(project, size, settings=""):
    rows = [row for hour in (9, 33) for n in range(size) for row in shown(f"r{hour}-{n}", "a", at(hour), click=1)]
    return project.logs(rows, settings=settings)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = logs_of(Project(tmp_path_factory.mktemp("built")), 1)
    project.build(DAY, NEXT_DAY)
    return project


@pytest.fixture
def built(shop):
    """Two days of one request each."""
    rankwh.repair(config=shop.config)


def start(project, **options):
    command = [sys.executable, "-m", "rankwh", *BUILD]
    return subprocess.Popen(command, cwd=project.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def finish(process):
    return process.communicate()[1].decode(), process.returncode


def sizes(project):
    """Each day's size as a BI tool sees it, once every table is seen to agree on it."""
    with duckdb.connect(project.warehouse / "rankwh.duckdb", read_only=True) as client:
        days = client.execute(SIZES).fetchall()
    assert all(found == found[:1] * 5 for _, found in days), days
    return [found[0] for _, found in days]


@pytest.mark.parametrize("read_only", [True, False])
def test_an_old_client_held_open_sees_new_and_replaced_days(project, old_client, read_only):
    project.shop().build(NEXT_DAY)
    ask = old_client(project.warehouse, read_only)
    assert ask(DRILLDOWN) == []

    project.build(DAY)
    second, graded, repeats = 1 / log2(3), 0.705890863, 0.569722275
    expected = [["electronics", approx((second + graded + repeats) / 3), approx(second)]]
    expected += [["fashion", approx(2 * second / 3), approx(second)]]
    assert ask(DRILLDOWN) == [list(row.values()) for row in project.query(DRILLDOWN)] == expected
    assert ask("select percentile(x, 0.25) from (values (1), (2)) t(x)") == [[1.25]]

    rankwh.metrics(DAY, force=True, config=logs_of(project, 3).config)
    assert ask(f"select count(*), count(category) from recommendation_metrics where dt = '{DAY}'") == [[3, 0]]


@pytest.mark.usefixtures("built")
def test_queries_that_race_with_builds_see_whole_days(project, old_client):
    ask, seen = old_client(project.warehouse), set()
    for size in (2, 3):
        build = start(logs_of(project, size))
        while True:
            has_ended = build.poll() is not None
            days = [found for _, found in ask(SIZES)]
            assert len(days) == 2 and all(found == found[:1] * 5 for found in days), days
            seen.add(days[0][0])
            if has_ended:
                break
        assert finish(build)[1] == 0
    assert seen == {1, 2, 3}


@pytest.mark.parametrize(
    ("event", "part", "nth", "after"),
    [
        ("os.mkdir", "daily_metrics", 1, [1, 1]),
        ("os.rename", "rankwh.duckdb", 1, [1, 1]),
        ("os.rename", "warehouse.json", 1, [1, 1]),
        ("os.rename", "/dt=2023", 1, [1, 1]),
        ("os.rename", "/dt=2023", 15, [1, 1]),
        ("os.rename", ".ok", 1, [1, 1]),
        ("os.rename", ".ok", 2, [2, 1]),
        ("shutil.rmtree", "/data/", 4, [2, 2]),
    ],
)
@pytest.mark.usefixtures("built")
def test_a_kill_leaves_each_day_all_old_or_all_new(project, event, part, nth, after):
    logs_of(project, 2, 'measures = ["hit@1"]')
    assert killed_at(project, event, part, nth, *BUILD) == -signal.SIGKILL
    time.sleep(commits.MARKER_DELAY_MS / 1000)
    assert sizes(project) == after

    project.build(DAY, NEXT_DAY)
    assert sizes(project) == [2, 2]
    runs = {folder.name.removeprefix("run=") for folder in project.warehouse.glob(f"data/*/dt={DAY}/*")}
    assert runs == {marker.name.split("_")[1] for marker in project.warehouse.glob(f"commits/{DAY}_*")}
    assert not list(project.warehouse.glob(".*"))


def test_two_writers_take_turns(project):
    builds = [start(logs_of(project, 2)) for _ in range(2)]
    assert [finish(build)[1] for build in builds] == [0, 0]
    assert sizes(project) == [2, 2]
    assert [row["is_current"] for row in project.query(f"from runs where dt = '{DAY}' order by run_id")] == [
        False,
        True,
    ]


@pytest.mark.usefixtures("built")
def test_a_failed_write_leaves_the_old_days(project):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    message, code = finish(start(logs_of(project, 5000), preexec_fn=small_disk))
    assert code == 2 and "Free some" in message and "Traceback" not in message
    assert sizes(project) == [1, 1]


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
@pytest.mark.usefixtures("built")
def test_a_moved_or_copied_warehouse_reads_its_own_data(project, tmp_path, relocate):
    relocate(project.folder, tmp_path / "elsewhere")
    elsewhere = Project(tmp_path / "elsewhere")
    logs_of(Project(project.folder), 2).build(DAY, NEXT_DAY)

    assert elsewhere.query("select count(*) as requests from recommendation_metrics") == [{"requests": 2}]
    assert (sizes(elsewhere), sizes(project)) == ([1, 1], [2, 2])


def test_replaced_runs_are_removed_only_after_the_grace_period(project, monkeypatch):
    def stored():
        return len(list(project.warehouse.glob(f"data/daily_metrics/dt={DAY}/*")))

    logs_of(project, 1).build()
    project.build()
    assert stored() == 2
    monkeypatch.setattr(deleting, "GRACE_SECONDS", 0)
    project.build(NEXT_DAY)
    assert stored() == 1 and sizes(project) == [1, 1]


def test_columns_are_flat_typed_documented_and_never_lost(project):
    logs_of(project, 1, 'measures = ["hit@1"]').build(DAY)
    logs_of(project, 1, 'measures = ["rr"]').build(NEXT_DAY)
    with duckdb.connect(project.warehouse / "rankwh.duckdb", read_only=True) as client:
        columns = client.execute(
            "select table_name, data_type, comment from duckdb_columns() where not internal"
        ).fetchall()
        added = client.execute("select hit_at_1, rr from recommendation_metrics order by dt").fetchall()

    assert added == [(1, None), (None, 1)]
    assert {table for table, _, _ in columns} == {*TABLES, EXPOSURE, "runs"}
    assert {type_ for _, type_, _ in columns} <= {
        "DATE",
        "TIMESTAMP",
        "VARCHAR",
        "INTEGER",
        "BIGINT",
        "DOUBLE",
        "BOOLEAN",
    }
    assert all(comment for _, _, comment in columns)


def test_a_later_format_is_refused_and_simulated_data_is_kept_apart(project):
    logs_of(project, 1).build()
    with pytest.raises(rankwh.InputError, match="simulated and real"):
        logs_of(project, 1, "simulated = true").build()

    manifest = json.loads((project.warehouse / "warehouse.json").read_text())
    assert manifest["format"] == 2
    project.write("warehouse/warehouse.json", json.dumps(manifest | {"format": 3}))
    with pytest.raises(rankwh.InputError, match="Upgrade rankwh"):
        project.query("select 1")


def test_a_warehouse_of_format_1_opens_whole_and_takes_new_days(project):
    first_release(project)
    assert project.column("revenue")["graded"] == 199
    assert rankwh.verify(DAY, everything=True, config=project.config)[0]["differences"] == 0

    project.build(NEXT_DAY)
    with duckdb.connect(project.warehouse / "rankwh.duckdb", read_only=True) as client:
        assert client.execute("select count(*), sum(revenue) from recommendation_metrics").fetchall() == [(7, 288)]
