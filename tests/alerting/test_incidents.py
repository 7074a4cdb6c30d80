"""`rankwh alerts` on a simulated shop in which we know what went wrong, and when.

One surface slides for six weeks. The other meets one fault after another, and no fault may hide a later one.
"""

import re
import shutil

import numpy as np
import pytest
from pytest import approx

import rankwh
from rankwh.alerting.checks import check_days
from rankwh.dashboard.address import Address
from rankwh.dashboard.data import day as day_part
from rankwh.dashboard.scope import Scope
from rankwh.dashboard.snapshot import Snapshot
from rankwh.package.days import Span
from rankwh.selection.selection import Selection
from support.project import Project
from support.simulated_days import SETTINGS, day_of, publish
from support.traffic import LAST, ago

pytestmark = pytest.mark.usefixtures("no_catalog")

# When each fault begins, in days before LAST.
NO_SALES, BROKEN, QUIET, NO_TOYS, OTHER_MODEL, MODERATE, SMALL_MODEL, NIGHT = 35, 29, 25, 21, 14, 7, 2, -1
FAULTS = {
    **{NO_SALES - nth: {"buying": 0} for nth in range(3)},
    BROKEN: {"broken": {"home": 0.1}},
    QUIET: {"requests": 105},
    OTHER_MODEL: {"requests": 50, "model": "v2"},
    # A segment's sampling error is √(0.25 / 500) = 0.022, so this is seven of them.
    **{MODERATE - nth: {"broken": {"home": 0.53 - 0.16}} for nth in range(2)},
    NIGHT: {"requests": 105, "hours": 24 * 0.07},
}


def days():
    for back in range(84):
        # A surface that alone lost its sales would have its day refused.
        buying = FAULTS.get(back, {}).get("buying", 0.03)
        yield day_of(back, quality=np.interp(back, [0, 42], [0.34, 0.53]), buying=buying, surface="slide")
    for back in range(NIGHT, 71):
        day = day_of(back, **FAULTS.get(back, {}), surface="shop")
        is_kept = (day["category"] != "toys") | (back not in (NO_TOYS, NO_TOYS - 1))
        yield {name: values[is_kept] for name, values in day.items()}
    yield day_of(SMALL_MODEL, requests=20, model="v3", surface="shop")


@pytest.fixture(scope="module")
def site(tmp_path_factory, no_catalog):
    return publish(Project(tmp_path_factory.mktemp("faults")), list(days()), settings=f"{SETTINGS}[surfaces]\n")


@pytest.fixture(scope="module")
def found(site):
    return rankwh.alerts(ago(70), ago(NIGHT), surface="shop", config=site.config)


@pytest.fixture(scope="module")
def headline(site):
    snapshot = Snapshot(rankwh.load_settings(site.config))

    def on(back, surface="shop"):
        address = Address(str(ago(back)), str(ago(back)), surface=surface)
        return day_part.alerts(Scope.of(snapshot, address))["headline"]

    return on


def fired(found, back):
    return {(row["segment"], row["metric"], row["kind"], row["since"]) for row in found if row["dt"] == ago(back)}


def told(found, back):
    """The one message about what began on this day."""
    [message] = (note for note in found.notes if re.match(rf"shop: \S+ (of .*? )?fell (\d+% )?on {ago(back)}", note))
    return message.removeprefix("shop: ")


def test_ordinary_days_are_quiet(found, headline):
    assert {row["dt"] for row in found} <= {ago(back) for back in (*FAULTS, NO_TOYS, NO_TOYS - 1)}
    assert headline(NO_SALES + 1) == "No alerts: the day is within its usual range."


def test_a_slide_over_six_weeks_fires_on_each_of_its_last_twenty_days(site, headline):
    rows = rankwh.alerts(ago(19), LAST, surface="slide", config=site.config)
    totals = [row for row in rows if row["metric"] == "ndcg@10" and not row["segment"]]
    assert [(row["dt"], row["kind"]) for row in totals] == [(ago(back), "drift") for back in range(19, -1, -1)]
    assert ago(42 + 5) <= totals[-1]["since"] <= ago(42 - 5)
    notes = " ".join(rows.notes)
    assert notes.count("has drifted down") == 1
    assert "likeliest" not in notes
    assert "ndcg@10 drifted down" in headline(0, "slide")


def test_revenue_that_falls_to_nothing_fires_on_its_first_day_and_keeps_saying_since_when(found, headline):
    lost = {(None, metric, "drop", ago(NO_SALES)) for metric in ("revenue", "conversion_rate")}
    assert [fired(found, NO_SALES - nth) for nth in range(3)] == [lost] * 3
    story = f"revenue of v1 fell on {ago(NO_SALES)}, and was still down 100% on {ago(NO_SALES - 2)}."
    assert told(found, NO_SALES).startswith(story)
    assert headline(NO_SALES).startswith("2 alerts")


@pytest.mark.parametrize("back", [QUIET, NIGHT], ids=["all day", "the log stops in the night"])
def test_the_loss_of_93_percent_of_the_traffic_fires(found, back):
    assert fired(found, back) == {(None, "requests", "drop", ago(back))}
    [row] = (row for row in found if row["dt"] == ago(back))
    assert row["expected"] == approx(1_500 * (1.15 if ago(back).weekday() >= 5 else 1), rel=0.08)
    assert re.match("requests fell 9[234]%", told(found, back))


def test_lost_traffic_is_traced_to_its_segment(found):
    assert fired(found, NO_TOYS - 1) == {(None, "requests", "drop", ago(NO_TOYS))}
    assert "The likeliest segment is category toys" in told(found, NO_TOYS)


def test_a_model_that_disappears_with_its_traffic_fires(found):
    rows = [(row["model"], row["metric"], row["value"]) for row in found if row["dt"] == ago(OTHER_MODEL)]
    assert rows == [(None, "requests", approx(50 * 1.15, rel=0.15))]


def test_a_broken_segment_is_one_incident_that_names_it(found):
    assert {segment for segment, *_ in fired(found, BROKEN)} == {None, "home"}
    assert "The likeliest segment is category home" in told(found, BROKEN)


def test_a_moderate_drop_is_unusual_on_its_first_day_and_fires_on_its_second(found):
    assert fired(found, MODERATE) == set()
    assert re.search("Unusual, .*ndcg@10 of v1 in category home", " ".join(found.notes))
    assert ("home", "ndcg@10", "drop", ago(MODERATE)) in fired(found, MODERATE - 1)


def test_a_holiday_is_neither_judged_nor_in_a_baseline(site, project):
    def expected():
        day = ago(QUIET - 1)
        return [row["expected"] for row in check_days(Selection.open(project.config).on("shop"), Span(day, day))]

    shutil.copytree(site.folder, project.folder, dirs_exist_ok=True)
    settings = project.config.read_text()
    project.settings(f'{settings}holidays = [{ago(300)}, "{ago(QUIET + 1)} to {ago(QUIET)}"]')
    rows = rankwh.alerts(ago(QUIET), surface="shop", config=project.config)
    assert rows == []
    assert f"shop: Nothing could be judged on {ago(QUIET)}, so a fault there would go unseen." in rows.notes
    assert f"shop: Declared a holiday: {ago(QUIET)}." in rows.notes

    with_holidays = expected()
    project.settings(settings)
    for back in (QUIET + 1, QUIET):
        for marker in (project.warehouse / "commits").glob(f"{ago(back)}_*"):
            marker.unlink()
    assert with_holidays == approx(expected())


def test_a_first_day_does_not_read_as_all_is_well(site, headline):
    rows = rankwh.alerts(ago(83), config=site.config)
    assert rows == []
    assert f"slide: Nothing could be judged on {ago(83)}, so a fault there would go unseen." in rows.notes
    assert "fired" not in " ".join(rows.notes)
    assert "nothing could be judged" in headline(83, "slide")


def test_a_day_with_too_few_requests_to_judge_its_quality_is_not_called_usual(headline):
    assert headline(SMALL_MODEL) == "No alerts, but not all could be judged for v3."
