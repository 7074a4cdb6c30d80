"""Simulated worlds whose truth is known. Each is a surface of one site, so no alert may cross from one to another."""

import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families
from pytest import approx

import rankwh
from support.project import DAY, Project
from support.simulated_days import day_of, publish
from support.traffic import LAST, ago

pytestmark = pytest.mark.usefixtures("no_catalog")

SETTINGS = """measures = ["ap"]
dimensions = ["category", "variant"]
surfaces.collapse.k = 3
surfaces.lenient.alerts.min_requests = 5_000
"""


def worlds(back):
    def day(surface, requests=1_500, variant="", **facts):
        return day_of(back, requests, surface=surface, variant=variant, **facts)

    def split(surface, is_running, **facts):
        arms = [day(surface, 750, variant, **facts) for variant in ("a", "b")]
        return arms if is_running else [day(surface, **facts)]

    # A test takes half of a flat traffic for a week, and gives it back.
    yield from [day("test", 300, model=m) for m in ("v1", "v2")] if 2 < back <= 9 else [day("test", 600)]
    # A segment of 200 requests loses four fifths of its clicks.
    yield day("collapse", 600, quality=0.42, broken={"toys": 0.08} if back == 0 else {})
    yield day("lenient", 150, quality=0.5 if back else 0.05)
    # Every segment gets worse, or loses traffic, after an experiment or on the day that it ends.
    yield from split("ended", 3 < back <= 18, quality=0.53 if back else 0.2)
    yield from split("ended today", back > 0, quality=0.53 if back else 0.2)
    yield from split("emptied", True) if back else [day("emptied", 450)]
    # Two segments break four days apart, by about as much.
    yield day("overlap", broken={"books": 0.2 if back <= 5 else 0.53, "home": 0.19 if back <= 1 else 0.53})
    # The third day had an outage.
    yield day("outage", quality={27: 0.01, 0: 0.35}.get(back, 0.53))
    yield from [day("gone", 300)] * (back > 1)
    yield from [day("launched", 300)] * (back < 4)


@pytest.fixture(scope="module")
def site(tmp_path_factory, no_catalog):
    days = [day for back in range(30) for day in worlds(back)]
    return publish(Project(tmp_path_factory.mktemp("worlds")), days, settings=SETTINGS)


@pytest.fixture(scope="module")
def found(site):
    return rankwh.alerts(DAY, config=site.config)


def told(found, surface):
    """The messages about a surface's incidents."""
    own = [note.removeprefix(f"{surface}: ") for note in found.notes if note.startswith(f"{surface}: ")]
    return [note for note in own if " is usual." in note]


def test_a_test_that_starts_and_ends_raises_no_alert(site):
    rows = rankwh.alerts(ago(10), DAY, surface="test", config=site.config)
    assert rows == []
    assert "test: Vanished (traffic in the week before, and none now): v2." in rows.notes


def test_a_small_segment_that_collapses_fires_that_day_at_its_surfaces_cutoff(found):
    rows = [row for row in found if row["surface"] == "collapse" and row["dimension"] == "category"]
    assert [(row["segment"], row["metric"], row["since"]) for row in rows] == [
        ("toys", m, LAST) for m in ("ndcg@3", "ap")
    ]
    [message] = told(found, "collapse")
    assert "category toys" in message


@pytest.mark.parametrize(
    ("surface", "metric"), [("ended", "ndcg@10"), ("ended today", "ndcg@10"), ("emptied", "requests")]
)
def test_a_drop_everywhere_blames_no_segment_that_came_or_went_with_an_experiment(found, surface, metric):
    [message] = told(found, surface)
    assert message.startswith(metric)
    assert not re.search("likeliest|variant|category", message)


def test_incidents_that_overlap_each_have_their_own_start(found):
    starts = {
        (row["segment"], row["since"]) for row in found if (row["surface"], row["dimension"]) == ("overlap", "category")
    }
    assert starts == {("books", ago(5)), ("home", ago(1))}
    stories = [re.findall(r"fell on ([\d-]+)|category (\w+)", message) for message in told(found, "overlap")]
    assert sorted(sorted(map("".join, each)) for each in stories) == [[str(ago(5)), "books"], [str(ago(1)), "home"]]


def test_an_outage_among_the_first_days_hides_no_later_fall(found):
    [row] = (row for row in found if (row["surface"], row["dimension"], row["metric"]) == ("outage", None, "ap"))
    # A day's sampling error is √(0.25 / 1,500) = 0.013.
    assert (row["expected"], row["lower"]) == (approx(0.53, abs=0.03), approx(0.53 - 4 * 0.013, abs=0.04))


def test_a_surface_that_loses_all_its_traffic_fires_and_a_new_one_does_not(found):
    [message] = told(found, "gone")
    assert message.startswith(f"requests fell on {ago(1)}, and was still down 100% on {DAY}.")
    assert "launched: Too little history (under 7 comparable days): requests, v1." in found.notes


def test_each_surface_is_judged_under_its_own_settings(found):
    assert told(found, "lenient") == []
    assert any(note.startswith("lenient: Too few requests (under 5,000") for note in found.notes)


def test_checking_one_surface_keeps_the_saved_rows_of_the_others(site, found):
    rankwh.alerts(DAY, rule="three-sigma", surface="gone", config=site.config)
    assert rankwh.alerts(DAY, surface="Gone", config=site.config) == [r for r in found if r["surface"] == "gone"]
    sql = f"select surface from daily_alerts where dt = '{DAY}' and rule = 'calibrated' and status = 'firing'"
    assert sorted(row["surface"] for row in site.query(sql)) == sorted(row["surface"] for row in found)


def test_an_incident_prints_one_message_and_its_rows_only_on_request(site):
    plain, full, as_json = (
        site.run("alerts", "--date", DAY, "--surface", "ended today", *more)
        for more in ([], ["--all"], ["--format", "json"])
    )
    assert plain.exit_code == 1
    assert plain.stdout.startswith("ended today: ndcg@10 of v1 fell") and plain.stdout.count("ndcg@10") == 1
    assert full.stdout.count(" drop ") == len(json.loads(as_json.stdout)) >= 8


def test_the_gauges_have_the_surface_as_a_label(site, found):
    families = {
        each.name: each.samples for each in text_string_to_metric_families(rankwh.prometheus(config=site.config))
    }
    alerts = [sample.labels["surface"] for sample in families["recommendation_alert"]]
    assert sorted(alerts) == sorted(row["surface"] for row in found)
    means = site.query(f"select surface, avg(ndcg) as mean from recommendation_metrics where dt = '{DAY}' group by 1")
    gauges = {sample.labels["surface"]: sample.value for sample in families["recommendation_model_ndcg"]}
    assert gauges == approx({row["surface"]: row["mean"] for row in means})
