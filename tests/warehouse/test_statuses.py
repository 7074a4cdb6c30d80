"""daily_status tells of every day that a build has tried."""

import os
import shutil
import signal
from datetime import UTC, date, datetime

import pytest

import rankwh
from rankwh.warehouse import DayStatus, Warehouse
from support.project import DAY, Project, at, shown
from support.storage import ask_catalog, killed_at, stored_text

FINAL, FORCED, REFUSED = (date(2023, 7, day) for day in (15, 16, 17))
NOW = datetime.now(UTC).replace(tzinfo=None)
SOUND = shown("final", "a", click=1) + shown("today", "a", NOW, click=1)


def spoilt(hour):
    return shown(f"good{hour}", "a", at(hour), click=1) + shown(f"bad{hour}", "a", at(hour), click="perhaps")


def cause(day, rows=2):
    return f"1 of {rows} rows of impressions on {day} were rejected, more than max_rejected (0.001) allows."


def statuses(project):
    """As readers get them, once `rankwh query` and the catalog are seen to agree."""
    found = Warehouse.open(rankwh.load_settings(project.config), may_be_empty=True).statuses()
    rows, sql = [[day, each.status, each.detail] for day, each in found.items()], "from daily_status order by dt"
    assert rows == ask_catalog(project.warehouse, sql) == [list(row.values()) for row in project.query(sql)]
    return found


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built")).logs(SOUND + spoilt(33) + spoilt(57))
    assert project.run("metrics", "--date", FINAL, "--to", REFUSED).exit_code == 2
    rankwh.metrics(FORCED, force=True, config=project.config)
    project.build(NOW.date())
    return project


def test_each_tried_day_has_its_status_and_only_the_published_ones_have_figures(template):
    assert statuses(template) == {
        FINAL: DayStatus("final", None),
        FORCED: DayStatus("doubtful", f"it was forced, although {cause(FORCED)}"),
        REFUSED: DayStatus("refused", cause(REFUSED)),
        NOW.date(): DayStatus("provisional", "events may still arrive for it."),
    }
    warehouse = Warehouse.open(rankwh.load_settings(template.config))
    built = ask_catalog(template.warehouse, "select distinct dt from daily_metrics order by dt")
    assert warehouse.days == [day for [day] in built] == [FINAL, FORCED, NOW.date()]
    assert f"{REFUSED} is refused: {cause(REFUSED)}" in template.run("verify", "--date", REFUSED).stderr


def test_a_refused_rebuild_is_noted_until_one_succeeds(shop):
    before = shop.table("daily_metrics")
    for more in (spoilt(9), spoilt(9) + shown("more", "a", click=1)):
        assert shop.logs(SOUND + more + spoilt(33)).run("metrics", "--date", FINAL, "--to", FORCED).exit_code == 2
    found = statuses(shop)
    assert found[FINAL] == DayStatus("final", f"A rebuild was refused: {cause(FINAL, 4)}")
    assert found[FORCED].status == "doubtful"
    assert found[FORCED].detail == f"it was forced, although {cause(FORCED)} A rebuild was refused: {cause(FORCED)}"
    assert shop.table("daily_metrics") == before

    shop.logs(SOUND + spoilt(33)[:1] + spoilt(57)[:1]).build(FINAL, REFUSED)
    assert list(statuses(shop).values())[:3] == [DayStatus("final")] * 3


def test_a_warehouse_whose_only_day_was_refused_says_so_and_can_forget_and_prune(project):
    project.write(f"{DAY}/anna-berg.csv", "")
    project.write("2023-07-14/bob.csv", shown("r", "a", at(-3), click=1))
    assert project.settings('[impressions]\npath = "{date}/*.csv"').run("metrics", "--date", DAY).exit_code == 2
    [found] = statuses(project).values()
    assert found.status == "refused" and "anna-berg.csv is empty" in found.detail
    for command in (["query", "from daily_metrics"], ["verify", "--date", DAY]):
        assert f"{DAY} is refused: {found.detail}" in project.run(*command).stderr

    rankwh.forget("anna-berg", config=project.config)
    assert statuses(project) == {FINAL: DayStatus("refused", found.detail.replace("anna-berg", "(forgotten)"))}
    assert "anna" not in stored_text(project)
    rankwh.prune(FORCED, config=project.config)
    assert statuses(project) == {} and not list(project.warehouse.rglob(f"*{DAY}*"))


def test_a_kill_while_a_refusal_is_noted_leaves_the_day_whole(shop):
    before = statuses(shop), shop.table("daily_metrics")
    shop.logs(SOUND + spoilt(9))
    assert killed_at(shop, "os.rename", ".ok", 1, "metrics", "--date", DAY) == -signal.SIGKILL
    assert (statuses(shop), shop.table("daily_metrics")) == before


def test_a_reader_that_meets_a_deletion_takes_no_day_for_damaged_or_empty(shop):
    settings = rankwh.load_settings(shop.config)
    unread, half_read = Warehouse(settings), Warehouse(settings)
    half_read.require("shown_items", half_read.days)
    rankwh.prune(FORCED, config=settings)
    for read in (half_read.statuses, unread.statuses, lambda: unread.select("shown_items", [FINAL])):
        with pytest.raises(rankwh.InputError, match=f"{FINAL} was replaced or deleted"):
            read()


def test_a_day_whose_status_is_damaged_is_in_doubt_and_holds_up_no_other(shop):
    shutil.rmtree(shop.warehouse / "data" / "daily_status" / f"dt={FINAL}")
    os.truncate(next(shop.warehouse.glob(f"commits/{REFUSED}_*")), 5)
    found = Warehouse.open(rankwh.load_settings(shop.config)).statuses()
    assert found[FINAL] == DayStatus("doubtful", "some of its files are missing or damaged.")
    assert found[REFUSED] == DayStatus("refused", cause(REFUSED))
