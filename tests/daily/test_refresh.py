"""A build that spares itself work must publish what a build from nothing would."""

import os
import random
from datetime import UTC, date, datetime, timedelta

import pytest

import rankwh
from rankwh.daily.models import OF_LISTS
from rankwh.daily.stamps import Stamps
from rankwh.package.days import Span
from rankwh.package.rendering import Package
from rankwh.warehouse import Warehouse
from support.project import DAY, Project, assert_same_tables, at, event, shown
from support.tangled import tangled

pytestmark = pytest.mark.usefixtures("no_catalog")


def swap_two_items(rows, more):
    rows[0]["item_id"], rows[1]["item_id"] = rows[1]["item_id"], rows[0]["item_id"]


def swap_two_models(rows, more):
    for row in rows:
        row["model"] = {"v1": "v2", "v2": "v1"}[row["model"]]


def add_a_late_page(rows, more):
    more["impressions"].append(rows[-1] | {"position": 9, "ts": rows[-1]["ts"] + timedelta(minutes=30)})


# What happens to a day's two plain lists between one night and the next, and whether the day's lists stay the same.
CHANGES = [
    (lambda rows, more: None, True),
    (swap_two_items, False),
    (swap_two_models, False),
    (lambda rows, more: more["impressions"].append(rows[0]), True),
    (add_a_late_page, False),
    (lambda rows, more: rows[0].update(brand="other"), False),
    (lambda rows, more: more["items"].append({"item_id": rows[0]["item_id"], "title": "A new title"}), False),
    (lambda rows, more: more["impressions"].append(rows[0] | {"item_id": "rival"}), False),
    (lambda rows, more: [row.update(category="other") for row in rows], True),
]


def test_a_refresh_equals_a_build_from_nothing(tmp_path):
    chance = random.Random(1)
    changes = chance.sample(CHANGES, len(CHANGES))
    days = [date.fromisoformat(DAY) + timedelta(days=nth) for nth in range(len(changes))]
    logs = {"impressions": [], "events": [], "items": [{"item_id": "a", "title": "A title"}]}
    for shift in range(1, len(days), 3):
        for name, rows in zip(logs, tangled(shift, requests=60), strict=False):
            for row in rows:
                row["request_id"] = row["request_id"] and f"{shift}-{row['request_id']}"
                logs[name].append(row | {"ts": row["ts"] + timedelta(days=shift)})
    plain = [
        shown(f"{day}-1", [f"of {day}", "b"], at(24 * nth + 9), model="v1", brand="one", user_id="p")
        + shown(f"{day}-2", "cd", at(24 * nth + 23.9), model="v2", user_id="p")
        for nth, day in enumerate(days)
    ]
    logs["impressions"] += [row for rows in plain for row in rows]

    def build(project, events):
        project.write("items.csv", logs["items"])
        settings = 'dimensions = ["category"]\nattributes = ["brand"]\nmax_rejected = 1'
        project.logs(logs["impressions"], events, settings, items='path = "items.csv"').build(days[0], days[-1])
        warehouse = Warehouse.open(rankwh.load_settings(project.config))
        return [{file.stat().st_ino for table in OF_LISTS for file in warehouse.files(table, [day])} for day in days]

    refreshed, fresh = Project(tmp_path / "refreshed"), Project(tmp_path / "fresh")
    before = build(refreshed, [each for each in logs["events"] if chance.random() < 0.8])
    for rows, (change, _) in zip(plain, changes, strict=True):
        change(rows, logs)
    after = build(refreshed, logs["events"])
    build(fresh, logs["events"])

    assert_same_tables(fresh, refreshed.query)
    assert [old == new for old, new in zip(before, after, strict=True)] == [stays for _, stays in changes]


def builds(project):
    return Warehouse(rankwh.load_settings(project.config)).runs


def test_a_day_is_built_again_only_if_something_has_changed(project):
    project.logs(shown("r", "ab"), [event("purchase", "a", "r")])
    first, runs = project.build(), builds(project)

    again = project.build()
    assert again == first
    assert f"Nothing has changed since the build of {DAY}. --force builds it again." in again.notes
    assert builds(project) == runs

    # The file keeps its size and its time of writing, as under `rsync --times`.
    log = project.folder / "events.csv"
    status = log.stat()
    log.write_text(log.read_text().replace(",a,", ",b,"))
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [row["value"] for row in project.build() if row["metric"] == "ap"] == [1 / 2]

    runs = builds(project)
    rankwh.metrics(DAY, force=True, config=project.config)
    assert builds(project) != runs

    runs = builds(project)
    [table] = Warehouse.open(rankwh.load_settings(project.config)).files("request_items", runs)
    table.write_bytes(table.read_bytes())
    project.build()
    assert builds(project) != runs


def test_a_stamp_follows_the_settings_the_files_within_reach_and_the_time(project):
    def stamp(hours=30, settings="", events='path = "events/{date}.csv"'):
        project.settings(f'{settings}\n[impressions]\npath = "lists/{{date}}.csv"\n[events]\n{events}')
        loaded = rankwh.load_settings(project.config)
        now = datetime.fromisoformat(DAY).replace(tzinfo=UTC) + timedelta(hours=hours)
        return Stamps(loaded, Package(variables=loaded.variables), now).of(Span.parse(DAY))

    project.write(f"lists/{DAY}.csv", "")
    first = stamp()
    project.write("events/2023-08-15.csv", "")
    assert stamp(hours=31) == first
    assert stamp(settings="k = 5") != first
    assert stamp(hours=100) != first  # The day is final by then.
    assert stamp(events='sql = "select 1"') is None
    assert stamp(events='path = "events/{date}.csv"\nwhere = "ts < now()"') is None
    project.write("events/2023-07-16.csv", "")
    assert stamp() != first
