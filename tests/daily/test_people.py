"""Events that name no request: which of a person's impressions they credit, and who made each purchase."""

from datetime import date

import pytest
from pytest import approx

from rankwh.daily.verification import requests as verification
from rankwh.results.errors import InputError
from support.project import DAY, Project, at, event, shown
from support.tangled import FIRST_DAY, LAST_DAY, tangled, with_devices
from support.weeks import SharedBuild

pytestmark = pytest.mark.usefixtures("no_catalog")

CROWDS = SharedBuild()


def ids(text):
    """Words such as "u1 d1 search": a user, a device and a list."""
    return {{"u": "user_id", "d": "device_id"}.get(word[0], "list_name"): word for word in text.split()}


# Each story has lists of one item, and events on it, as (hour, ids); and the list that its last event credits.
STORIES = {
    "a device alone": ([(9, "d1")], [(10, "click", "d1")], 0),
    "another device": ([(9, "d1")], [(10, "click", "d2")], None),
    "a user on another device": ([(9, "u1 d1")], [(10, "cart", "u1 d2")], 0),
    "signed in since": ([(9, "d1")], [(10, "cart", "u1 d1")], 0),
    "signed out since": ([(8, "u1 d1"), (9, "u2 d1")], [(10, "click", "d1")], 1),
    "two users of a device": ([(9, "u1 d1")], [(10, "cart", "u2 d1")], None),
    "another user's list is passed over": ([(8, "d1"), (9, "u1 d1")], [(10, "cart", "u2 d1")], 0),
    "the later of a user's and a device's": ([(8, "u1 d2"), (9, "d1")], [(10, "cart", "u1 d1")], 1),
    "an order from the server": ([(9, "d1")], [(10, "login", "u1 d1"), (11, "purchase", "u1")], 0),
    "an order with no link": ([(9, "d1")], [(10, "login", "u1 d2"), (11, "purchase", "u1")], None),
    "an order just before the link": ([(9, "d1")], [(11.1, "login", "u1 d1"), (11, "purchase", "u1")], 0),
    "an order long before the link": ([(9, "d1")], [(13, "login", "u1 d1"), (11, "purchase", "u1")], None),
    "a sign-in on the next day": ([(20, "d1")], [(30, "login", "u1 d1"), (31, "purchase", "u1")], 0),
    "a sign-in on the day before": ([(9, "d1")], [(-20, "login", "u1 d1"), (11, "purchase", "u1")], 0),
    "an order after the window": ([(1, "d1")], [(2, "login", "u1 d1"), (26, "purchase", "u1")], None),
    "an earlier device": ([(9, "d1")], [(10, "login", "u1 d1"), (11, "login", "u1 d2"), (12, "purchase", "u1")], 0),
    "an earlier link": ([(9, "d1")], [(8, "login", "u1 d1"), (11, "login", "u1 d2"), (12, "purchase", "u1")], 0),
    "a second user": ([(9, "d1")], [(10, "login", "u1 d1"), (11, "login", "u2 d1"), (12, "purchase", "u2")], 0),
    "a list from the server": ([(9, "u1")], [(8, "login", "u1 d1"), (10, "click", "d1")], 0),
    "a click before the sign-in": (
        [(8, "d1"), (10, "u1 d1")],
        [(9, "click", "d1"), (11, "purchase", "u1")],
        0,
    ),
    "a named list": ([(8, "d1 search"), (9, "d1 similar")], [(10, "click", "d1 search")], 0),
    "the latest of that list": ([(7, "u1 a"), (8, "u1 a"), (9, "u1 b")], [(10, "click", "u1 a")], 1),
    "a list that did not show it": ([(8, "d1 search"), (9, "d1 similar")], [(10, "click", "d1 feed")], 1),
    "a named list over a click": ([(8, "u1 a"), (9, "u1 b")], [(10, "click", "u1 b"), (11, "cart", "u1 a")], 0),
    "an order follows its click": ([(8, "d1 a"), (9, "d1 b")], [(10, "click", "d1 a"), (11, "purchase", "d1")], 0),
}


@pytest.fixture(scope="module")
def stories(tmp_path_factory, no_catalog):
    def own(story, text):
        return {name: f"{story}/{value}" for name, value in ids(text).items()}

    impressions, events = [], []
    for story, (lists, steps, _) in STORIES.items():
        for nth, (hour, text) in enumerate(lists):
            impressions += shown(f"{story}/{nth}", [story], at(hour), **own(story, text))
        events += [event(kind, story, ts=at(hour), **own(story, text)) for hour, kind, text in steps]
    project = Project(tmp_path_factory.mktemp("stories")).logs(impressions, events)
    project.build()
    return project.query("select item_id, ts, request_id from credited_events")


@pytest.mark.parametrize("story", STORIES)
def test_an_event_credits_the_right_list_of_its_person(stories, story):
    _, steps, nth = STORIES[story]
    credited = [row["request_id"] for row in stories if (row["item_id"], row["ts"]) == (story, at(steps[-1][0]))]
    assert credited == ([] if nth is None else [f"{story}/{nth}"])


def signing_in_to_buy():
    """200 visitors, of whom a fifth are signed in from the start. Their orders name no device."""
    impressions, events = [], []
    for n in range(200):
        known = {"device_id": f"d{n}", "user_id": f"u{n}" if n % 5 == 0 else None}
        impressions += shown(f"r{n}", "abc", at(0, 300 * n), **known)
        events += [
            event("click", "b", ts=at(0, 300 * n + 60), **known),
            event("cart", "b", ts=at(0, 300 * n + 120), device_id=f"d{n}", user_id=f"u{n}"),
            event("purchase", "b", ts=at(0, 300 * n + 180), user_id=f"u{n}", value=10),
        ]
    return impressions, events


@CROWDS.case(*signing_in_to_buy())
def test_people_sign_in_to_buy(case):
    figures = {row["metric"]: row["value"] for row in case.table("daily_metrics")}
    assert (figures["conversion_rate"], figures["revenue"]) == (1, 10)
    pairs = {(f"u{n}", f"d{n}") for n in range(200)}
    for table in ("all_purchases", "user_devices"):
        assert sorted((row["user_id"], row["device_id"]) for row in case.table(table)) == sorted(pairs)


def test_every_purchase_is_listed_once_on_its_own_day_with_its_buyer(project):
    impressions = shown("r1", "ab", at(23), user_id="u1", device_id="d1") + shown("r2", "ab", device_id="d2")
    impressions += shown("r3", "c", at(25), user_id="u3", purchase=True, revenue=7)
    order = event("purchase", "a", "r1", at(24.5), value=5)
    events = [
        *(order, order),
        event("purchase", "unshown", "r2", at(10), value=6),
        event("login", None, ts=at(10.5), user_id="u2", device_id="d2"),
        event("purchase", "z", ts=at(11), user_id="u9", value=-4),
        event("purchase", "b", "r1", at(23.5), user_id="u8"),
        event("click", "a", "r2"),
    ]
    project.logs(impressions, events).build(DAY, "2023-07-16")

    first, second = date(2023, 7, 15), date(2023, 7, 16)
    assert [tuple(row.values()) for row in project.table("all_purchases")] == [
        (first, at(10), "u2", "d2", "unshown", 6),
        (first, at(11), "u9", None, "z", -4),
        (first, at(23.5), "u8", None, "b", None),
        (second, at(24.5), "u1", "d1", "a", 5),
        (second, at(25), "u3", None, "c", 7),
    ]


def partners(shared):
    """2,000 sign-ins that have one id in common. Each is followed by an order."""
    impressions, events = [], []
    for n in range(2000):
        both = {"user_id": f"u{n}", "device_id": f"d{n}", shared: "shared"}
        impressions += shown(f"r{n}", [f"i{n % 7}"], at(0, 30 * n), device_id=both["device_id"])
        events += [
            event("login", None, ts=at(0, 30 * n + 10), **both),
            event("purchase", f"i{n % 7}", ts=at(0, 30 * n + 20), user_id=both["user_id"], value=n),
        ]
    return impressions, events


@pytest.mark.parametrize("case", [CROWDS.add(*partners(name)) for name in ("user_id", "device_id")], indirect=True)
def test_one_id_may_have_thousands_of_partners(case):
    assert case.column("revenue") == {f"r{n}": n for n in range(2000)}


def visits(has_id_in_list, has_id_in_click):
    """200 visitors each click the second of three items."""
    impressions, events = [], []
    for n in range(200):
        impressions += shown(f"r{n}", "abc", at(9, 60 * n), device_id=f"d{n}" if has_id_in_list(n) else None)
        events.append(event("click", "b", ts=at(9, 60 * n + 5), device_id=f"d{n}" if has_id_in_click(n) else None))
    return impressions, events


def test_lists_that_no_event_could_credit_are_counted_and_not_scored(project):
    project.logs(*visits(lambda n: n % 5 > 1, lambda n: n % 5 > 1)).build()

    assert project.query("select value, requests from daily_metrics where metric = 'ap'") == [
        {"value": approx(1 / 2), "requests": 120}
    ]
    assert project.quality("impressions") == {"used": 120 * 3, "unattributed": 80 * 3}
    assert project.quality("events") == {"used": 120, "unattributed": 80}
    assert len(project.table("shown_items")) == 120 * 3 and not project.table("rejected_rows")


def test_a_few_such_lists_do_not_excuse_events_that_have_lost_their_ids(project):
    with pytest.raises(InputError, match="80 of 200 rows of events"):
        project.logs(*visits(lambda n: n > 0, lambda n: n % 5 > 1)).build()


def test_a_sample_follows_the_links_of_its_people(project, monkeypatch):
    """Thirty sites that share nobody. Whatever is drawn, the reference must have all that bears on it."""
    logs = [], []
    for seed in range(30):
        for whole, rows in zip(logs, with_devices(*tangled(seed, requests=12), seed), strict=True):
            own = ("request_id", "user_id", "device_id")
            whole += [row | {name: f"{seed}/{row[name]}" for name in own if row.get(name)} for row in rows]
    events = [row | {"value": 1} if row["event_type"] == "purchase" else row for row in logs[1]]
    monkeypatch.setattr(verification, "SAMPLE_REQUESTS", 100)
    monkeypatch.setattr(verification, "SAMPLE_REQUESTS_A_DAY", 25)
    project.logs(logs[0], events, "max_rejected = 1").build(FIRST_DAY, LAST_DAY)

    runs = project.query("select sum(requests) as built, sum(verified_requests) as verified from runs")[0]
    assert 50 < runs["verified"] < runs["built"] / 2
