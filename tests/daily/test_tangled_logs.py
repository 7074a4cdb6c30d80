"""Properties that hold on any log. A build of so few requests compares every one with the reference."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from datetime import date
from functools import cache
from types import SimpleNamespace

import pytest
from pytest import approx

import rankwh
from rankwh.daily.models import TABLES
from rankwh.warehouse import Warehouse
from support.project import EVERY_TABLE, Project, assert_same_tables, at
from support.tangled import EVERY_MEASURE, FIRST_DAY, LAST_DAY, own_settings, tangled, with_devices, with_own_signals

pytestmark = pytest.mark.usefixtures("no_catalog")

SETTINGS = 'dimensions = ["category"]\nmax_rejected = 1\n'
# A list may run past midnight, and so begin a day after LAST_DAY.
ALL_DAYS = FIRST_DAY, "2023-07-18"


def within_the_days(impressions, events):
    """Events are counted only on days that have lists."""
    return impressions, [each for each in events if FIRST_DAY <= str(each["ts"].date()) <= LAST_DAY]


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def plain(seed, **shape):
    return tangled(seed, requests=200, **shape)


def on_devices(seed, impressions_lack=(), events_lack=(), **shape):
    impressions, events = with_devices(*plain(seed, **shape), seed)
    return without(impressions, *impressions_lack), without(events, *events_lack)


# The logs of each world, and its settings.
WORLDS = {
    "defaults": (within_the_days(*plain(0)), ""),
    "every measure, in a half-hour zone": (plain(1), f'timezone = "Asia/Kolkata"\nmeasures = {EVERY_MEASURE}'),
    "outcomes in the rows, and a short window": (
        plain(5, with_outcomes=True, with_event_ids=True),
        "attribution_hours = 0.5",
    ),
    "a long window": (plain(6), "attribution_hours = 60"),
    "every event names its request": (within_the_days(*plain(7, with_request_ids=True, with_event_ids=True)), ""),
    "devices": (on_devices(40, with_event_ids=True), ""),
    "devices, and a long window": (on_devices(41, with_outcomes=True), "attribution_hours = 40"),
    "devices, and no request ids": (on_devices(42, ["user_id"], ["request_id"]), 'timezone = "Asia/Kolkata"'),
    "devices that only events link": (on_devices(43, ["device_id"], ["list_name"]), "attribution_hours = 3"),
}


@contextmanager
def opened(project, days=None):
    """Something with a project's `query`, that opens the warehouse only once."""
    warehouse = Warehouse.open(rankwh.load_settings(project.config))
    with warehouse.connect(warehouse.manifest.tables, days or warehouse.days) as engine:
        yield SimpleNamespace(query=engine.rows)


def assert_same(one, other, days=None, tables=EVERY_TABLE):
    with opened(one, days) as ours, opened(other, days) as theirs:
        assert_same_tables(ours, theirs.query, tables)


def assert_all_verified(project):
    [runs] = project.query("select sum(requests) as built, sum(verified_requests) as verified from runs")
    assert runs["verified"] == runs["built"] > 100


def unbuilt(folder, world):
    logs, settings = WORLDS[world]
    return Project(folder).logs(*logs, SETTINGS + settings)


@pytest.fixture(scope="module")
def backfill(tmp_path_factory, no_catalog):
    """Gives a world with all its days built at once."""

    @cache
    def built(world):
        project = unbuilt(tmp_path_factory.mktemp("backfill"), world)
        project.build(*ALL_DAYS)
        return project

    return built


@pytest.mark.parametrize("world", WORLDS)
def test_sql_equals_the_reference_and_keeps_its_bounds(backfill, world):
    project, ((impressions, _), _) = backfill(world), WORLDS[world]
    assert_all_verified(project)
    normalised = "metric not like 'dcg%' and metric not like '%norm=none%' and metric <> 'revenue'"
    assert not project.query(f"from daily_segment_metrics where {normalised} and not value between 0 and 1 + 1e-12")
    assert not project.query("from recommendation_metrics where greatest(ndcg, ap) > 1 + 1e-12 or least(ndcg, ap) < 0")
    assert sum(project.quality("impressions").values()) == len(impressions)


@pytest.mark.parametrize("with_judgments", [False, True])
def test_sql_equals_the_reference_under_a_teams_own_definitions(project, with_judgments):
    logs = with_own_signals(*plain(12, with_outcomes=True, with_event_ids=True))
    line, sections = own_settings()
    project.write("items.csv", "item_id,length,brand\na,10,x\nb,,z\nb,20,y\nunshown,1,x\n")
    project.write("judgments.csv", "query,item_id,grade\nq,a,2\nq,b,0\nq,unshown,1\n")
    sections |= {name: f'path = "{name}.csv"' for name in ["items", "judgments"][: 1 + with_judgments]}
    project.logs(*logs, f"{SETTINGS}{line}measures = {EVERY_MEASURE}", **sections).build(*ALL_DAYS)

    assert_all_verified(project)
    assert {-1, 0, 2.5, 3} <= {row["behaviour_grade"] for row in project.table("request_items")}


def test_positions_are_counted_as_they_were_filled(project):
    impressions, events = plain(11)
    impressions = [row | {"ts": at()} for row in impressions]
    project.logs(impressions, [each | {"ts": at()} for each in events], SETTINGS).build()

    models = {row["request_id"]: row["model"] for row in project.table("recommendation_metrics")}
    filled = {(row["request_id"], row["position"]) for row in impressions if row["request_id"] in models}
    counted = {(row["model"], row["position"]): row["impressions"] for row in project.table("daily_positions")}
    assert counted == Counter((models[request], position) for request, position in filled)


@pytest.mark.parametrize("world", ["defaults", "every event names its request"])
def test_every_event_is_counted_once_and_revenue_never_twice(backfill, world):
    project, ((_, events), _) = backfill(world), WORLDS[world]
    assert sum(project.quality("events").values()) == len(events)

    purchases = {tuple(each.items()) for each in events if each["event_type"] == "purchase"}
    logged = Counter((each["ts"], each["item_id"], each["value"]) for each in map(dict, purchases))
    rows = project.query("select ts, item_id, value from credited_events where event_type = 'purchase'")
    assert rows and Counter(tuple(row.values()) for row in rows) <= logged
    revenue = project.query("select sum(revenue) as total from recommendation_metrics")
    assert revenue == [{"total": approx(sum(row["value"] or 0 for row in rows))}]


@pytest.mark.parametrize("world", ["defaults", "devices, and a long window"])
def test_day_by_day_in_any_order_equals_one_backfill(backfill, tmp_path, world):
    project = unbuilt(tmp_path, world)
    for days in [["2023-07-16"], ["2023-07-14"], ["2023-07-17", "2023-07-18"], ["2023-07-15"]]:
        project.build(*days)
    assert_same(backfill(world), project)


@pytest.mark.parametrize(
    "world",
    ["every event names its request", "devices", "devices, and no request ids", "devices that only events link"],
)
def test_a_day_built_alone_equals_that_day_of_a_backfill(backfill, tmp_path, world):
    project, day = unbuilt(tmp_path, world), date(2023, 7, 16)
    project.build(day)
    assert_same(backfill(world), project, [day], TABLES)  # daily_exposure also rests on the days before.


@pytest.mark.parametrize("world", ["defaults", "every event names its request"])
def test_verify_agrees_with_each_day_of_a_backfill(backfill, world):
    days = rankwh.verify(FIRST_DAY, LAST_DAY, config=backfill(world).config)
    assert [row["differences"] for row in days] == [0] * 4


def test_row_order_and_the_machines_zone_change_nothing(backfill, project):
    (impressions, events), settings = WORLDS[world := "every measure, in a half-hour zone"]
    project.logs(impressions[::-1], events[::-1], SETTINGS + settings)
    command = [sys.executable, "-m", "rankwh", "metrics", "--date", ALL_DAYS[0], "--to", ALL_DAYS[1]]
    subprocess.run(command, cwd=project.folder, env=os.environ | {"TZ": "Pacific/Chatham"}, check=True)
    assert_same(backfill(world), project)
