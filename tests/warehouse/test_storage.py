"""The storage promises, as BI tools see them."""

import json
import resource
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from math import log2

import duckdb
import pytest
from pytest import approx

import rankwh
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.warehouse import commits, deleting, writer
from support.project import DAY, Project, at, shown
from support.storage import ask_catalog, commit_again, killed_at, watching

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
    """Two days of one request each."""
    project = logs_of(Project(tmp_path_factory.mktemp("built")), 1, 'measures = ["hit@1"]')
    project.build(DAY, NEXT_DAY)
    return project


def resize(project, size):
    """Commit both days again, as if they had so many requests."""
    counts = {"daily_metrics": "requests", "daily_exposure": "impressions", "daily_quality": "row_count"}
    tables = {table: f"select * replace ({size}::bigint as {name}) from old" for table, name in counts.items()}
    tables["runs"] = f"select * replace ({size}::bigint as requests) from old"
    tables["recommendation_metrics"] = f"select one.* from (select distinct on (dt) * from old) as one, range({size})"
    commit_again(project, DAY, NEXT_DAY, **tables)


def sizes(project):
    """Each day's size as a BI tool sees it, once every table is seen to agree on it."""
    with duckdb.connect(project.warehouse / "rankwh.duckdb", read_only=True) as client:
        days = client.execute(SIZES).fetchall()
    assert all(found == found[:1] * 5 for _, found in days), days
    return [found[0] for _, found in days]


def test_an_old_client_held_open_sees_new_and_replaced_days(project, old_client):
    project.shop().build(NEXT_DAY)
    ask = old_client(project.warehouse)
    assert ask(DRILLDOWN) == []

    project.build(DAY)
    second, graded, repeats = 1 / log2(3), 0.705890863, 0.569722275
    expected = [["electronics", approx((second + graded + repeats) / 3), approx(second)]]
    expected += [["fashion", approx(2 * second / 3), approx(second)]]
    assert ask(DRILLDOWN) == [list(row.values()) for row in project.query(DRILLDOWN)] == expected
    assert ask("select percentile(x, 0.25) from (values (1), (2)) t(x)") == [[1.25]]

    commit_again(project, DAY, recommendation_metrics="select * exclude (category) from old limit 3")
    assert ask(f"select count(*), count(category) from recommendation_metrics where dt = '{DAY}'") == [[3, 0]]


def test_a_client_that_has_the_catalog_open_for_writing_holds_up_no_writer(shop, old_client):
    ask = old_client(shop.warehouse, read_only=False)
    commit_again(shop, DAY, runs="select *, 1 as new from old")
    resize(shop, 2)
    assert [found for _, found in ask(SIZES)] == [[2] * 5] * 2 and sizes(shop) == [2, 2]


def test_queries_that_race_with_a_writer_see_whole_days(shop, old_client):
    ask, seen = old_client(shop.warehouse), []
    with ThreadPoolExecutor(1) as pool:
        for size in (2, 3, 4):
            writing, has_ended = pool.submit(resize, shop, size), False
            while not has_ended:
                has_ended = writing.done()
                days = [found for _, found in ask(SIZES)]
                assert len(days) == 2 and all(found == found[:1] * 5 for found in days), days
                seen.append(days[0][0])
            writing.result()
    assert seen == sorted(seen) and {2, 3, 4} <= set(seen)


def assert_no_leftovers(project):
    for day in (DAY, NEXT_DAY):
        runs = {folder.name.removeprefix("run=") for folder in project.warehouse.glob(f"data/*/dt={day}/*")}
        assert runs == {marker.name.split("_")[1] for marker in project.warehouse.glob(f"commits/{day}_*")}
    assert not list(project.warehouse.glob(".*"))


def test_at_each_step_of_a_build_a_day_is_all_old_or_all_new(shop, tmp_path, monkeypatch):
    """A kill leaves the files as they are, so the states that they pass through are read, and then cleaned up."""
    monkeypatch.setattr(deleting, "GRACE_SECONDS", 0)
    monkeypatch.setattr(writer, "MARKER_DELAY_MS", 0)
    steps = {"rankwh.duckdb": [1], "warehouse.json": [1], "/dt=2023": [1, 15, 44], ".ok": [1, 2]}
    counts, states = dict.fromkeys(steps, 0), []

    def look(*paths):
        for part in (part for part in steps if str(shop.warehouse) in "".join(paths) and part in "".join(paths)):
            counts[part] += 1
            if counts[part] in steps[part]:
                states.append((sizes(shop), Project(shutil.copytree(shop.folder, tmp_path / str(len(states))))))

    with watching(look):
        logs_of(shop, 2, 'measures = ["rr"]').build(DAY, NEXT_DAY)
    assert [found for found, _ in states] == [[1, 1]] * 5 + [[2, 1], [2, 2]]
    for found, killed in states:
        rankwh.repair(config=killed.config)
        assert sizes(killed) == found
        assert_no_leftovers(killed)


def test_the_build_after_a_kill_finishes_the_work_and_no_column_is_lost(shop):
    logs_of(shop, 2, 'measures = ["rr"]')
    assert killed_at(shop, "os.rename", ".ok", 2, *BUILD) == -signal.SIGKILL
    time.sleep(commits.MARKER_DELAY_MS / 1000)
    assert sizes(shop) == [2, 1]
    added = "select distinct hit_at_1, rr from recommendation_metrics order by all"
    assert ask_catalog(shop.warehouse, added) == [[1, None], [None, 1]]

    shop.build(DAY, NEXT_DAY)
    assert sizes(shop) == [2, 2]
    assert_no_leftovers(shop)


def test_two_writers_take_turns(shop, caplog):
    with ThreadPoolExecutor(1) as pool, writer.open_writer(rankwh.load_settings(shop.config)):
        second = pool.submit(resize, shop, 2)
        while "waiting for it" not in caplog.text and not second.done():
            time.sleep(0.01)
        assert sizes(shop) == [1, 1]
    second.result()
    assert sizes(shop) == [2, 2]


def test_a_failed_write_leaves_the_old_days(shop):
    logs_of(shop, 5000)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, usual[1]))
    try:
        result = shop.run(*BUILD)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert result.exit_code == 2 and "Free some" in result.stderr
    assert sizes(shop) == [1, 1]


def test_a_copied_warehouse_reads_its_own_data(shop, tmp_path):
    elsewhere = Project(shutil.copytree(shop.folder, tmp_path / "elsewhere"))
    resize(shop, 2)
    assert elsewhere.query("select count(*) as requests from recommendation_metrics") == [{"requests": 2}]
    assert (sizes(elsewhere), sizes(shop)) == ([1, 1], [2, 2])


def test_replaced_runs_are_removed_only_after_the_grace_period(shop, monkeypatch):
    def stored():
        return len(list(shop.warehouse.glob(f"data/daily_metrics/dt={DAY}/*")))

    commit_again(shop, DAY)
    assert stored() == 2
    monkeypatch.setattr(deleting, "GRACE_SECONDS", 0)
    commit_again(shop, NEXT_DAY)
    assert stored() == 1 and sizes(shop) == [1, 1]


def test_columns_are_flat_typed_and_documented(template):
    sql = "select table_name, data_type, comment from duckdb_columns() where not internal"
    tables, types, comments = zip(*ask_catalog(template.warehouse, sql), strict=True)
    assert set(tables) == {*TABLES, EXPOSURE, "runs"} and all(comments)
    assert set(types) <= {"DATE", "TIMESTAMP", "VARCHAR", "INTEGER", "BIGINT", "DOUBLE", "BOOLEAN"}


def test_a_later_format_is_refused_and_simulated_data_is_kept_apart(shop):
    with pytest.raises(rankwh.InputError, match="simulated and real"):
        logs_of(shop, 1, "simulated = true").build()

    manifest = json.loads((shop.warehouse / "warehouse.json").read_text())
    assert manifest["format"] == 2
    shop.write("warehouse/warehouse.json", json.dumps(manifest | {"format": 3}))
    with pytest.raises(rankwh.InputError, match="Upgrade rankwh"):
        shop.query("select 1")
