"""A damaged, moved or copied warehouse mends itself, or names the remedy. It never shows part of its data."""

import os
import shutil
from datetime import date

import pytest

import rankwh
from rankwh.warehouse import Warehouse
from support.project import DAY, Project, at, shown
from support.storage import add_column, ask_catalog, first_release

NEXT_DAY = "2023-07-16"
COUNT = "select count(*) from recommendation_metrics"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Two requests on one day, and one on the next."""
    project = Project(tmp_path_factory.mktemp("built"))
    project.logs([row for hour in (9, 10, 33) for row in shown(f"r{hour}", "ab", at(hour), click=1)])
    project.build(DAY, NEXT_DAY)
    return project


def file_of(project, table, day=DAY):
    return max(project.warehouse.glob(f"data/{table}/dt={day}/*/*.parquet"))


def cut_short(file):
    os.truncate(file, file.stat().st_size // 2)


def scramble(file):
    content = file.read_bytes()
    file.write_bytes(content[:4] + b"\xff" * (len(content) - 8) + content[-4:])


def lose_folder(file):
    shutil.rmtree(file.parents[1])


@pytest.mark.parametrize("damage", [cut_short, lose_folder])
def test_a_damaged_runs_file_comes_back_as_it_was(shop, damage):
    before = shop.table("runs")
    damage(file_of(shop, "runs"))
    assert shop.table("runs") == before


def test_runs_without_a_copy_are_drawn_up_from_the_tables_and_format_1_takes_new_days(project):
    file = file_of(first_release(project), "runs")
    [before] = project.query("select is_final, rules, requests from runs where is_current")
    cut_short(file)

    assert project.query("select is_final, rules, requests from runs") == [before]
    assert rankwh.verify(DAY, everything=True, config=project.config)[0]["differences"] == 0
    assert project.column("revenue")["graded"] == 199
    project.build(DAY, NEXT_DAY)
    assert ask_catalog(project.warehouse, "select count(*) from runs") == [[3]]
    assert ask_catalog(project.warehouse, "select count(*), sum(revenue) from recommendation_metrics") == [[7, 288]]


def test_a_marker_that_was_cut_short_loses_no_table(shop):
    [marker] = shop.warehouse.glob(f"commits/{DAY}_*")
    whole = marker.read_text()
    marker.write_text(whole.splitlines(keepends=True)[0])
    assert len(shop.table("recommendation_metrics")) == 3 and marker.read_text() == whole


@pytest.mark.parametrize("damage", [cut_short, scramble, os.remove])
def test_any_command_mends_the_catalog(shop, damage):
    damage(shop.warehouse / "rankwh.duckdb")
    shop.query("select 1")
    assert ask_catalog(shop.warehouse, COUNT) == [[3]]


@pytest.mark.parametrize("damage", [cut_short, lose_folder])
def test_a_damaged_day_is_an_error_that_names_the_remedy(shop, bi_tools, damage):
    damage(file_of(shop, "recommendation_metrics"))
    for sql in (COUNT, f"{COUNT} where dt = '{DAY}'", "from recommendation_metrics limit 1"):
        assert all(f"rebuild {DAY}." in answer for answer in bi_tools(shop.warehouse, sql))
    with pytest.raises(rankwh.InputError, match=f"rankwh metrics --date {DAY}`"):
        shop.query(COUNT)
    assert bi_tools(shop.warehouse, "select sum(requests) from runs") == [[[3]]] * 2


def test_damage_holds_up_no_build_and_stays_in_sight_until_its_day_is_rebuilt(shop, bi_tools):
    shutil.rmtree(shop.warehouse / "data" / "daily_item_exposure")
    cut_short(file_of(shop, "recommendation_metrics"))
    scramble(file_of(shop, "runs"))
    result = shop.run("metrics", "--date", DAY)

    assert result.exit_code == 0 and f"rankwh metrics --date {NEXT_DAY}`" in result.stderr
    assert f"rebuild {NEXT_DAY}." in ask_catalog(shop.warehouse, "from daily_item_exposure")
    assert bi_tools(shop.warehouse, COUNT) == [[[3]]] * 2
    assert ask_catalog(shop.warehouse, f"select count(*) from runs where dt = '{DAY}'") == [[2]]

    for folder in shop.warehouse.glob(f"data/*/dt={NEXT_DAY}"):
        shutil.rmtree(folder)
    shop.build(NEXT_DAY)
    assert bi_tools(shop.warehouse, "select sum(impressions) from daily_item_exposure") == [[[6]]] * 2


def test_a_folder_lost_from_the_first_release_is_noticed_until_it_is_restored(project, tmp_path):
    folder = file_of(first_release(project), "daily_metrics").parent
    folder.rename(tmp_path / "backup")
    with pytest.raises(rankwh.InputError, match=f"--date {DAY}"):
        project.query("from daily_metrics")
    assert f"rebuild {DAY}." in ask_catalog(project.warehouse, "from daily_metrics")

    (tmp_path / "backup").rename(folder)
    assert len(project.query("from daily_metrics")) == len(ask_catalog(project.warehouse, "from daily_metrics")) > 0


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_catalog_names_the_remedy(shop, tmp_path, bi_tools, relocate):
    elsewhere = Project(relocate(shop.folder, tmp_path / "it's [else]where"))
    assert all("Run `rankwh repair`" in answer for answer in bi_tools(elsewhere.warehouse, COUNT))

    elsewhere.query("select 1")
    assert bi_tools(elsewhere.warehouse, COUNT) == [[[3]]] * 2


def test_the_catalog_opens_by_a_relative_path(template, bi_tools, monkeypatch):
    monkeypatch.chdir("/")  # where the old client runs
    for path in (relative := template.warehouse.relative_to("/"), relative / ".." / "warehouse"):
        assert bi_tools(path, COUNT) == [[[3]]] * 2


def test_a_day_from_before_a_table_existed_is_not_damaged(shop):
    days = [date(2023, 7, 15), date(2023, 7, 16), date(2023, 7, 17)]
    warehouse = Warehouse.open(rankwh.load_settings(shop.config))
    with pytest.raises(rankwh.InputError, match=f"--date {DAY} --to {NEXT_DAY}"):
        warehouse.select("daily_alerts", days)

    rankwh.alerts(DAY, config=shop.config)
    warehouse = Warehouse.open(rankwh.load_settings(shop.config))
    assert [warehouse.has("daily_alerts", day) for day in days] == [True, False, False]
    with pytest.raises(rankwh.InputError, match=f"--date {NEXT_DAY}`"):
        warehouse.require("daily_alerts", days)
    assert ask_catalog(shop.warehouse, "select distinct dt::text from daily_alerts") == [[DAY]]


def test_a_column_whose_type_changes_keeps_every_value(shop, bi_tools):
    add_column(shop, DAY, "daily_exposure", "'long' as a, 1 as b, true as c")
    add_column(shop, NEXT_DAY, "daily_exposure", "2.5::double as a, 2.5::double as b, 2 as c")

    sql, expected = "select a, b, c from daily_exposure order by dt", [["long", 1, 1], ["2.5", 2.5, 2]]
    assert [[list(row.values()) for row in shop.query(sql)], *bi_tools(shop.warehouse, sql)] == [expected] * 3
