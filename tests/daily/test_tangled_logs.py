"""Properties that hold on any log. A build of so few requests compares every one with the reference."""

import os
import random
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from pytest import approx

import rankwh
from rankwh.package.days import Span
from rankwh.warehouse import Warehouse
from support.project import Project, assert_same_tables, at
from support.tangled import EVERY_MEASURE, FIRST_DAY, LAST_DAY, own_settings, tangled, with_devices, with_own_signals

pytestmark = pytest.mark.usefixtures("no_catalog")

SETTINGS = 'dimensions = ["category"]\nmax_rejected = 1\n'
CASES = {
    "defaults": ({}, ""),
    "every measure": ({}, f"measures = {EVERY_MEASURE}\n"),
    "outcomes in the rows": ({"with_outcomes": True}, ""),
    "event ids": ({"with_event_ids": True}, ""),
    "a half-hour zone": ({}, 'timezone = "Asia/Kolkata"\n'),
    "a short window": ({"with_event_ids": True}, "attribution_hours = 0.5\n"),
    "a long window": ({}, "attribution_hours = 60\n"),
    "every event names its request": ({"with_request_ids": True}, ""),
}


@contextmanager
def opened(project):
    """Something with a project's `query`, that opens the warehouse only once."""
    warehouse = Warehouse.open(rankwh.load_settings(project.config))
    with warehouse.connect(warehouse.manifest.tables, warehouse.days) as engine:
        yield SimpleNamespace(query=engine.rows)


def assert_same(one, other):
    with opened(one) as ours, opened(other) as theirs:
        assert_same_tables(ours, theirs.query)


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_sql_equals_the_reference_and_keeps_its_bounds(project, seed, case):
    shape, settings = CASES[case]
    impressions, events = tangled(seed, requests=200, **shape)
    project.logs(impressions, events, SETTINGS + settings).build("2023-07-13", "2023-07-18")

    runs = project.query("select sum(requests) as built, sum(verified_requests) as verified from runs")[0]
    assert runs["verified"] == runs["built"] > 150
    normalised = "metric not like 'dcg%' and metric not like '%norm=none%' and metric <> 'revenue'"
    assert not project.query(f"from daily_segment_metrics where {normalised} and not value between 0 and 1 + 1e-12")
    assert not project.query("from recommendation_metrics where greatest(ndcg, ap) > 1 + 1e-12 or least(ndcg, ap) < 0")
    assert sum(project.quality("impressions").values()) == len(impressions)


@pytest.mark.parametrize("with_judgments", [False, True])
def test_sql_equals_the_reference_under_a_teams_own_definitions(project, with_judgments):
    logs = with_own_signals(*tangled(12, requests=200, with_outcomes=True, with_event_ids=True))
    line, sections = own_settings()
    project.write("items.csv", "item_id,length,brand\na,10,x\nb,,z\nb,20,y\nunshown,1,x\n")
    project.write("judgments.csv", "query,item_id,grade\nq,a,2\nq,b,0\nq,unshown,1\n")
    sections |= {name: f'path = "{name}.csv"' for name in ["items", "judgments"][: 1 + with_judgments]}
    project.logs(*logs, f"{SETTINGS}{line}measures = {EVERY_MEASURE}", **sections).build("2023-07-13", "2023-07-18")

    runs = project.query("select sum(requests) as built, sum(verified_requests) as verified from runs")[0]
    assert runs["verified"] == runs["built"] > 150
    assert {-1, 0, 2.5, 3} <= {row["behaviour_grade"] for row in project.table("request_items")}


def test_positions_are_counted_as_they_were_filled(project):
    impressions, events = tangled(11, requests=200)
    impressions = [row | {"ts": at()} for row in impressions]
    project.logs(impressions, [each | {"ts": at()} for each in events], SETTINGS).build()

    models = {row["request_id"]: row["model"] for row in project.table("recommendation_metrics")}
    filled = {(row["request_id"], row["position"]) for row in impressions if row["request_id"] in models}
    counted = {(row["model"], row["position"]): row["impressions"] for row in project.table("daily_positions")}
    assert counted == Counter((models[request], position) for request, position in filled)


@pytest.mark.parametrize("with_request_ids", [False, True])
def test_every_event_is_counted_once_and_revenue_never_twice(project, with_request_ids):
    impressions, events = tangled(10, requests=200, with_request_ids=with_request_ids)
    events = [event for event in events if FIRST_DAY <= str(event["ts"].date()) <= LAST_DAY]
    project.logs(impressions, events, SETTINGS).build(FIRST_DAY, "2023-07-18")

    assert sum(project.quality("events").values()) == len(events)
    purchases = {tuple(event.values()) for event in events if event["event_type"] == "purchase"}
    credited = project.query("select ts, item_id, value from credited_events where event_type = 'purchase'")
    for purchase in credited:
        logged = [p for p in purchases if (p[0], p[3], p[5]) == tuple(purchase.values())]
        assert credited.count(purchase) <= len(logged)
    assert sum(project.query("from recommendation_metrics").to_pandas().revenue) == approx(
        sum(purchase["value"] or 0 for purchase in credited)
    )


@pytest.mark.parametrize("seed", [20, 23])
def test_day_by_day_in_any_order_equals_one_backfill(tmp_path, seed):
    logs = tangled(seed, requests=150, with_event_ids=seed % 2, with_request_ids=seed > 21)
    backfill, daily = (Project(tmp_path / name).logs(*logs, SETTINGS) for name in ("backfill", "daily"))
    backfill.build(FIRST_DAY, LAST_DAY)
    for day in random.Random(seed).sample(list(Span.parse(FIRST_DAY, LAST_DAY)), 4):
        daily.build(day)

    assert_same(backfill, daily)
    assert not any(row["differences"] for row in rankwh.verify(FIRST_DAY, LAST_DAY, config=daily.config))


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


# Each has the shape of the logs, its settings, and the columns that the impressions and the events lack.
DEVICES = {
    "both ids": ({"with_event_ids": True}, "", [], []),
    "a long window": ({"with_outcomes": True}, "attribution_hours = 40", [], []),
    "no request ids": ({}, 'timezone = "Asia/Kolkata"', ["user_id"], ["request_id"]),
    "only events link": ({}, "attribution_hours = 3", ["device_id"], ["list_name"]),
}


@pytest.mark.parametrize(("seed", "case"), list(enumerate(DEVICES, 40)))
def test_with_devices_sql_equals_the_reference_and_day_by_day_equals_one_backfill(tmp_path, seed, case):
    shape, settings, *lacking = DEVICES[case]
    logs = with_devices(*tangled(seed, requests=150, **shape), seed)
    logs = [without(rows, *columns) for rows, columns in zip(logs, lacking, strict=True)]
    backfill, daily = (Project(tmp_path / name).logs(*logs, SETTINGS + settings) for name in ("backfill", "daily"))
    backfill.build(FIRST_DAY, LAST_DAY)
    for day in random.Random(seed).sample(list(Span.parse(FIRST_DAY, LAST_DAY)), 4):
        daily.build(day)

    assert_same(backfill, daily)
    runs = backfill.query("select sum(requests) as built, sum(verified_requests) as verified from runs")[0]
    assert runs["verified"] == runs["built"] > 80


def test_row_order_and_the_machines_zone_change_nothing(tmp_path):
    impressions, events = tangled(30, requests=100)
    settings = SETTINGS + 'timezone = "Europe/Berlin"\n'
    one = Project(tmp_path / "one").logs(impressions, events, settings)
    other = Project(tmp_path / "other").logs(impressions[::-1], events[::-1], settings)
    one.build(FIRST_DAY, LAST_DAY)
    command = [sys.executable, "-m", "rankwh", "metrics", "--date", FIRST_DAY, "--to", LAST_DAY]
    subprocess.run(command, cwd=other.folder, env=os.environ | {"TZ": "Pacific/Chatham"}, check=True)

    assert_same(one, other)
