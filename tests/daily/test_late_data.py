from datetime import UTC, date, datetime, timedelta

import duckdb
import pytest

import rankwh
from rankwh.compiler.definitions import daily_package
from support.project import DAY, Project, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

NOW = datetime.now(UTC).replace(tzinfo=None)
YESTERDAY = NOW - timedelta(days=1)


def test_a_day_is_final_once_the_attribution_and_lateness_hours_have_passed(project):
    settings = rankwh.load_settings(project.logs(shown("r", "a"), settings="lateness_hours = 6").config)
    settled = datetime(2023, 7, 17, 6, tzinfo=UTC)
    for now, day in [(settled, 15), (settled - timedelta(seconds=1), 14)]:
        sql = f"select {daily_package(settings, now).macros.last_final_day()}"
        assert duckdb.connect().sql(sql).fetchall() == [(date(2023, 7, day),)]


def test_a_run_refreshes_the_provisional_days_before_it_and_leaves_final_ones(project):
    impressions = shown("old", "a") + shown("yesterday", "a", YESTERDAY) + shown("today", "a", NOW)
    events = [event("click", "a", row["request_id"], row["ts"]) for row in impressions]
    project.logs(impressions, events).build(DAY)
    assert [row["is_final"] for row in project.build(YESTERDAY.date())] == [False] * 16

    project.write("events.csv", events + [each | {"event_type": "purchase", "value": 5} for each in events])
    notes = project.build(NOW.date()).notes
    assert project.column("revenue") == {"old": None, "yesterday": 5, "today": 5}
    assert f"Also refreshed: {YESTERDAY.date()}." in notes


def bought_after_midnight(day):
    """A day's one list, its click, and the order that credits the list of the day before."""
    return shown(f"r{day}", "a", at(24 * day + 23)), [
        event("click", "a", f"r{day}", at(24 * day + 23, 5)),
        event("purchase", "a", f"r{day - 1}", at(24 * day + 1), value=10),
    ]


def three_days(project, without=lambda row: False):
    logs = zip(*map(bought_after_midnight, range(3)), strict=True)
    return project.logs(*([row for rows in log for row in rows if not without(row)] for log in logs))


def test_a_day_that_arrives_late_rebuilds_the_days_on_either_side(project):
    three_days(project, lambda row: row["ts"].day == 16).build(DAY, "2023-07-17")
    assert project.query("select bool_and(is_final) as final from runs") == [{"final": True}]
    assert "Also refreshed: 2023-07-15, 2023-07-17." in three_days(project).build("2023-07-16").notes
    assert project.column("revenue") == {"r0": 10, "r1": 10, "r2": 0}
    # Only the first day's order follows no list.
    assert project.quality("events") == {"used": 5, "unattributed": 1}
    again = rankwh.metrics("2023-07-16", force=True, config=project.config)
    assert not any("refreshed" in note for note in again.notes)


def test_a_late_row_rebuilds_the_final_day_that_it_credits(project):
    three_days(project, lambda row: row["ts"] == at(25)).build(DAY, "2023-07-16")
    assert project.column("revenue") == {"r0": 0, "r1": 10}
    three_days(project).build("2023-07-17")
    assert project.column("revenue") == {"r0": 10, "r1": 10, "r2": 0}


def test_a_refresh_never_replaces_a_day_with_less_of_it(project):
    early, late, today = shown("early", "a", YESTERDAY), shown("late", "a", YESTERDAY), shown("today", "a", NOW)
    project.logs([row | {"click": 1} for row in early + late]).build(YESTERDAY.date())
    result = project.logs([row | {"click": 1} for row in late + today]).run("metrics", "--date", NOW.date())
    assert set(project.column("ndcg")) == {"early", "late", "today"}
    assert "no longer all there" in result.stderr


def test_an_old_provisional_day_whose_logs_are_gone_holds_up_nothing(project):
    long_ago = NOW - timedelta(days=20)
    project.settings('lateness_hours = 1000\nattribution_hours = 1\n[impressions]\npath = "{date}.csv"')
    old = project.write(f"{long_ago.date()}.csv", shown("old", "a", long_ago, click=1))
    project.build(long_ago.date())
    old.write_text("not a log")
    project.write(f"{NOW.date()}.csv", shown("new", "a", NOW, click=1))
    assert project.run("metrics", "--date", NOW.date()).exit_code == 0
    assert set(project.column("ndcg")) == {"old", "new"}


@pytest.fixture(scope="module")
def wide_range(tmp_path_factory, no_catalog):
    """The shop, built over more days than it has; and what that printed."""
    project = Project(tmp_path_factory.mktemp("shop")).shop()
    return project, project.run("metrics", "--date", "2023-07-13", "--to", "2023-07-17").stderr


@pytest.fixture
def template(wide_range):
    return wide_range[0]


def test_a_range_skips_and_names_a_day_without_impressions(wide_range):
    project, printed = wide_range
    assert "Skipped 2023-07-13 to 2023-07-14, 2023-07-17" in printed
    assert len(project.query("from runs")) == 2


def test_a_day_built_under_other_settings_is_recognised(shop):
    shop.settings(shop.config.read_text() + "[grades]\npurchase = 5\n")

    warning = shop.run("metrics", "--date", "2023-07-16").stderr
    assert "grades.purchase was 3, now 5" in warning and f"rankwh metrics --date {DAY}" in warning
    assert len(shop.query("select distinct rules from daily_metrics")) == 2
    with pytest.raises(rankwh.InputError, match="built under other settings"):
        rankwh.verify(DAY, config=shop.config)


def test_how_positions_and_outcomes_are_read_is_among_the_rules(project):
    project.logs(shown("r", "a", grade=3, stars=3)).build()
    settings = project.config.read_text()
    for change in ["first_position = 0", '[impressions.columns]\ngrade = "stars - 2"']:
        project.settings(f"{settings}\n{change}")
        assert "built under other settings" in project.run("verify", "--date", DAY).stderr


@pytest.mark.parametrize(("zone", "behind_utc", "folders_ahead"), [("America/Los_Angeles", 7, 0), ("UTC", 0, 14)])
def test_a_late_event_is_found_in_a_folder_of_any_time_zone(project, zone, behind_utc, folders_ahead):
    listed_at = at(23 + behind_utc).replace(tzinfo=UTC)
    bought_at = listed_at + timedelta(hours=23)
    folder = (bought_at + timedelta(hours=23 + folders_ahead)).date()
    project.write("shown.csv", shown("r", "a", listed_at))
    project.write(f"events/{DAY}.csv", [event("click", "a", "r", listed_at, value=None)])
    project.write(f"events/{folder}.csv", [event("purchase", "a", "r", bought_at, value=30)])
    project.settings(f'timezone = "{zone}"\n[impressions]\npath = "shown.csv"\n[events]\npath = "events/{{date}}.csv"')
    project.build()
    assert (str(folder), project.column("revenue")) == ("2023-07-18", {"r": 30})
