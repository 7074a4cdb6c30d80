"""`rankwh alerts` on simulated shops in which we know what went wrong, and when."""

import json
import re
import shutil

import numpy as np
import pytest
from pytest import approx

import rankwh
from rankwh.dashboard.address import Address
from rankwh.dashboard.page import render
from rankwh.dashboard.snapshot import Snapshot
from support.project import DAY, Project
from support.simulated_days import day_of, publish
from support.traffic import LAST, ago

pytestmark = pytest.mark.usefixtures("no_catalog")


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    """Five weeks that end three days before the last."""
    return publish(Project(tmp_path_factory.mktemp("steady")), [day_of(back) for back in range(3, 38)])


@pytest.fixture
def shop(steady, project):
    """Adds the last three days, which are ordinary unless they are given."""
    shutil.copytree(steady.folder, project.folder, dirs_exist_ok=True)

    def ending(*days, ordinary=(1, 2), alerts=""):
        return publish(project, [*days, *map(day_of, ordinary)], alerts)

    return ending


def check(project, *days):
    result = project.run("alerts", "--format", "json", *(days or ("--date", DAY)))
    rows = json.loads(result.stdout)
    assert result.exit_code == bool(rows)
    return rows, result.stderr


def fired(rows):
    return {(row["segment"], row["metric"], row["kind"], row["since"]) for row in rows}


def headline(project):
    page = render(Snapshot(rankwh.load_settings(project.config)), "", Address())
    return re.search(r'id="alerts".*?<h2><bdi>(.*?)</bdi></h2>', page, re.DOTALL)[1]


def test_ordinary_days_are_quiet(shop):
    project = shop(day_of(0))
    assert check(project, "--date", ago(37), "--to", DAY)[0] == []
    assert headline(project) == "No alerts: the day is within its usual range."


def test_a_slide_over_six_weeks_fires_on_each_of_its_last_twenty_days(project):
    publish(project, [day_of(back, quality=np.interp(back, [0, 42], [0.34, 0.53])) for back in range(84)])
    rows, notes = check(project, "--date", ago(19), "--to", DAY)
    totals = [row for row in rows if row["metric"] == "ndcg@10" and not row["segment"]]
    assert [(row["dt"], row["kind"]) for row in totals] == [(str(ago(back)), "drift") for back in range(19, -1, -1)]
    assert str(ago(42 + 5)) <= totals[-1]["since"] <= str(ago(42 - 5))
    assert notes.count("has drifted down") == 1
    assert "likeliest" not in notes
    assert "ndcg@10 drifted down" in headline(project)


def test_revenue_that_falls_to_nothing_fires_on_its_first_day(shop):
    project = shop(day_of(0, buying=0))
    rows, notes = check(project)
    assert fired(rows) == {(None, "revenue", "drop", DAY), (None, "conversion_rate", "drop", DAY)}
    assert f"revenue of v1 fell 100% on {DAY}." in notes
    assert headline(project).startswith("2 alerts")


def test_revenue_that_stays_away_keeps_firing_and_says_since_when(shop):
    rows, notes = check(
        shop(*(day_of(back, buying=0) for back in range(3)), ordinary=()), "--date", ago(2), "--to", DAY
    )
    assert [row["since"] for row in rows if row["metric"] == "revenue"] == [str(ago(2))] * 3
    assert notes.count(" fell ") == 1
    assert f"revenue of v1 fell on {ago(2)}, and was still down 100% on {DAY}." in notes


@pytest.mark.parametrize("hours", [24, 24 * 0.07], ids=["all day", "the log stops in the night"])
def test_the_loss_of_93_percent_of_the_traffic_fires(shop, hours):
    rows, notes = check(shop(day_of(0, requests=105, hours=hours)))
    assert fired(rows) == {(None, "requests", "drop", DAY)}
    assert rows[0]["expected"] == approx(1_500 * 1.15, rel=0.08)
    assert re.search(rf"requests fell 9[234]% on {DAY}", notes)


def test_lost_traffic_is_traced_to_its_segment(shop):
    def without_toys(day):
        return {name: values[day["category"] != "toys"] for name, values in day.items()}

    rows, notes = check(shop(without_toys(day_of(0)), without_toys(day_of(1)), ordinary=[2]))
    assert fired(rows) == {(None, "requests", "drop", str(ago(1)))}
    assert "The likeliest segment is category toys" in notes


def test_a_model_that_disappears_with_its_traffic_fires(shop):
    rows, _ = check(shop(day_of(0, requests=50, model="v2")))
    assert [(row["model"], row["metric"], row["value"]) for row in rows] == [
        (None, "requests", approx(50 * 1.15, rel=0.15))
    ]


def test_a_broken_segment_is_one_incident_that_names_it(shop):
    rows, notes = check(shop(day_of(0, broken={"home": 0.1})))
    assert {row["segment"] for row in rows} == {None, "home"}
    assert notes.count("fell") == 1
    assert "The likeliest segment is category home" in notes


def test_a_moderate_drop_is_unusual_on_its_first_day_and_fires_on_its_second(shop):
    """A segment's sampling error is √(0.25 / 500) = 0.022, so this is seven of them."""
    project = shop(*(day_of(back, broken={"home": 0.53 - 0.16}) for back in (0, 1)), ordinary=[2])
    rows, notes = check(project, "--date", ago(1))
    assert rows == []
    assert re.search("Unusual, .*ndcg@10 of v1 in category home", notes)
    assert ("home", "ndcg@10", "drop", str(ago(1))) in fired(check(project)[0])


def test_a_holiday_is_neither_judged_nor_in_a_baseline(shop):
    project = shop(day_of(1, requests=150, buying=0), day_of(0), ordinary=[2])
    assert check(project, "--date", ago(1))[0] != []
    project.settings(project.config.read_text() + f'holidays = [{ago(300)}, "{ago(2)} to {ago(1)}"]')
    rows, notes = check(project, "--date", ago(1))
    assert rows == []
    assert f"Nothing could be judged on {ago(1)}" in notes and f"Declared a holiday: {ago(1)}." in notes

    def expected():
        check(project)
        return project.query(f"select expected from daily_alerts where dt = '{DAY}' order by segment, metric")

    before = [row["expected"] for row in expected()]
    publish(project, [day_of(2, quality=0.55)], f'holidays = ["{ago(2)} to {ago(1)}"]')
    assert [row["expected"] for row in expected()] == approx(before)


def test_a_first_day_does_not_read_as_all_is_well(project):
    rows, notes = check(publish(project, [day_of(0)]))
    assert rows == []
    assert f"Nothing could be judged on {LAST}, so a fault there would go unseen." in notes
    assert "fired" not in notes
    assert "nothing could be judged" in headline(project)


def test_a_day_with_too_few_requests_to_judge_its_quality_is_not_called_usual(shop):
    project = shop(day_of(0), day_of(0, requests=20, model="v2"))
    assert headline(project) == "No alerts, but not all could be judged for v2."
