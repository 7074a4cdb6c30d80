"""Each accident in the logs gives the right figure, a provisional day or a refusal; and no sound day is refused."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from pytest import approx

import rankwh
from support.manual import example
from support.project import DAY, Project, at, event, shown
from support.staging import StagedProject
from support.visits import Visits
from support.weeks import SharedBuild, day_of, in_weeks

pytestmark = pytest.mark.usefixtures("no_catalog", "small_sample")

SHOP = Visits()
SHOWN, EVENTS = SHOP.impressions, SHOP.events
NEXT_DAY = "2023-07-16"


def outside(rows, start, end, kind=None):
    """Without the rows, of one type or all, from one hour of DAY to another."""
    return [row for row in rows if not (at(start) <= row["ts"] < at(end) and kind in (None, row.get("event_type")))]


def changed(rows, field, change, when=lambda row: True):
    return [row | {field: change(row[field])} if row[field] is not None and when(row) else row for row in rows]


def shifted(rows, **delta):
    return changed(rows, "ts", lambda ts: ts + timedelta(**delta))


def is_purchase(row):
    return row["event_type"] == "purchase"


def signed_out(rows, placeholder):
    return changed(rows, "user_id", lambda _: placeholder, lambda row: int(row["user_id"]) % 3 == 0)


def in_the_rows(clicks):
    clicked = {(each["request_id"], each["item_id"]) for each in clicks}
    return [row | {"click": (row["request_id"], row["item_id"]) in clicked} for row in SHOWN]


def figures(rows):
    return {row["metric"]: row["value"] for row in rows if row["metric"] in SHOP.truth}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sound")).logs(SHOWN, EVENTS)
    project.build()
    return project


BY_USER = [each | {"request_id": None} for each in EVENTS]
# The impressions, the events, and words of the refusal.
BROKEN = {
    "events stop at noon": (SHOWN, outside(EVENTS, 12, 99), "almost no click"),
    "events start at three": (SHOWN, outside(EVENTS, -99, 3), "from 00:00 to 03:00 UTC"),
    "two hours of events are missing": (SHOWN, outside(EVENTS, 14, 16), "from 14:00 to 16:00 UTC"),
    "purchases alone stop": (SHOWN, outside(EVENTS, 10, 99, "purchase"), "almost no purchase"),
    "clicks alone are missing": (SHOWN, outside(EVENTS, 0, 25, "click"), "has a click"),
    "purchases are missing all day": (SHOWN, outside(EVENTS, 0, 24, "purchase"), "no purchase was logged all day"),
    "purchases were renamed": (
        SHOWN,
        changed(EVENTS, "event_type", lambda _: "order", lambda row: is_purchase(row) and row["ts"] >= at(0)),
        "new type 'order'",
    ),
    "purchases lose their values": (
        SHOWN,
        [row | {"value": None} if row["ts"] >= at(11) else row for row in EVENTS],
        "have no value",
    ),
    "purchases alone are eight hours behind": (
        SHOWN,
        changed(EVENTS, "ts", lambda ts: ts - timedelta(hours=8), is_purchase),
        "clock is off",
    ),
    "purchases alone are a day behind": (
        SHOWN,
        changed(EVENTS, "ts", lambda ts: ts - timedelta(hours=24), is_purchase),
        "same time",
    ),
    "impressions stop at noon, and clicks name only users": (outside(SHOWN, 12, 24), BY_USER, "almost no impressions"),
    "hours of impressions are missing": (outside(SHOWN, 5, 9), EVENTS, "almost no impressions"),
    "the click column is false for half a day": (in_the_rows(outside(EVENTS, 0, 12)), None, "almost no click"),
    "the click column is always false": (in_the_rows([]), None, "[impressions.columns]"),
    "events are two hours behind": (SHOWN, shifted(EVENTS, hours=-2), "minutes before"),
    "events are half an hour behind": (SHOWN, shifted(EVENTS, minutes=-30), "30 minutes before"),
    "events are eight hours ahead": (SHOWN, shifted(EVENTS, hours=8), "480 minutes after"),
    "events by user are a minute behind": (SHOWN, shifted(BY_USER, seconds=-60), "seconds before"),
    "request ids are in upper case": (SHOWN, changed(EVENTS, "request_id", str.upper), "request_id 'R"),
    "the impressions' users have a prefix": (changed(SHOWN, "user_id", "user-{}".format), EVENTS, "'user-"),
    "the purchases' items lack theirs": (SHOWN, changed(EVENTS, "item_id", lambda id: id[3:], is_purchase), "purchase"),
    "one app spells items its own way": (
        SHOWN,
        changed(EVENTS, "item_id", str.upper, lambda row: int(row["user_id"]) % 3 == 0),
        "'SKU",
    ),
    "purchases have other item ids": (SHOWN, changed(EVENTS, "item_id", "{}x".format, is_purchase), "only 0 of"),
    "purchases have other user ids": (SHOWN, changed(EVENTS, "user_id", "{}x".format, is_purchase), "only 0 of"),
    "signed-out visitors are user 0": (signed_out(SHOWN, "0"), signed_out(EVENTS, "0"), 'anonymous_users = ["0"]'),
    "signed-out visitors are user -1": (signed_out(SHOWN, "-1"), signed_out(EVENTS, "-1"), "'-1'"),
}


def way_of_crediting(case):
    """The models leave out the ways that a log does not use, so only cases that use the same ones share a log."""
    events = BROKEN[case][1]
    return events and frozenset(each["request_id"] is None for each in events)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """Each broken day's status, and the whole of the finding that the status gives as its cause."""
    found = {}
    for way in dict.fromkeys(map(way_of_crediting, BROKEN)):
        cases = [case for case in BROKEN if way_of_crediting(case) == way]
        project = StagedProject(tmp_path_factory.mktemp("broken")).settings("")
        for nth, name in enumerate(["impressions", "events"] if way else ["impressions"]):
            project.write(f"{name}.parquet", in_weeks([BROKEN[case][nth] for case in cases]))
            project.settings(f'{project.config.read_text()}[{name}]\npath = "{name}.parquet"\n')
        with closing(project.stage(DAY, day_of(len(cases) - 1))):
            rows = project.query(
                """select dt, days.status, checks.detail
                from daily_status as days join daily_health as checks using (dt)
                where starts_with(checks.detail, days.detail)"""
            )
        by_day = {row["dt"]: (row["status"], row["detail"]) for row in rows}
        found |= {case: by_day.get(day_of(nth), ("sound", None)) for nth, case in enumerate(cases)}
    return found


@pytest.mark.parametrize("accident", BROKEN)
def test_a_broken_log_is_refused_with_its_cause(verdicts, accident):
    status, finding = verdicts[accident]
    assert status == "refused" and BROKEN[accident][2] in finding, finding


def test_the_manual_shows_a_real_refusal(project):
    result = project.logs(SHOWN, outside(EVENTS, 14, 16)).run("metrics", "--date", DAY)
    assert result.exit_code == 2 and {table.name for table in project.warehouse.glob("data/*")} == {"daily_status"}
    assert f"{DAY} is refused" in result.stderr and "--force" in result.stderr
    assert result.stderr[result.stderr.index("error:") :] == example("docs/health.md", "error:")


@pytest.mark.parametrize(
    "events",
    [outside(EVENTS, 24, 48), outside(EVENTS, 30, 99), outside(EVENTS, 24, 99, "purchase")],
    ids=["the next day's are missing", "they end early", "purchases end"],
)
def test_a_day_whose_later_events_are_missing_is_provisional(tmp_path, events):
    with closing(StagedProject(tmp_path / "cut").logs(SHOWN, events).stage()) as project:
        assert [row["check"] for row in project.query("from daily_health where status <> 'ok'")] == ["window"]
        assert project.query("select status from daily_status") == [{"status": "provisional"}]


@pytest.mark.parametrize("strays", [[], [EVENTS[-1] | {"ts": at(60)}]], ids=["none", "but for a stray"])
def test_a_day_with_no_later_events_stays_provisional_until_they_come(project, strays):
    built = project.logs(SHOWN, outside(EVENTS, 24, 99) + strays).build()
    assert not any(row["is_final"] for row in [*built, *project.table("runs")])
    assert [row["check"] for row in project.query("from daily_health where status <> 'ok'")] == ["window"]
    assert any("is provisional: " in note for note in built.notes)

    project.logs(SHOWN, EVENTS).build(NEXT_DAY)
    healed = project.query(f"from daily_metrics where dt = '{DAY}'")
    assert figures(healed) == approx(SHOP.truth) and all(row["is_final"] for row in healed)


def strangers():
    chance = random.Random(1)
    return [
        event("purchase", f"sku{chance.randrange(900)}", None, at(chance.uniform(-24, 72)), user_id=f"x{n}", value=9)
        for n in range(6000)
    ]


OFFICE, TINY = Visits(1, hours=(9, 17)), Visits(2, a_day=6)
ROBOT = [row for n in range(700) for row in shown(f"bot{n}", "a", at(2, 10 * n), user_id="bot")]
FAVORITES = [row | {"event_type": "favorite"} for row in outside(EVENTS, -99, 14) if not is_purchase(row)]
UNUSUAL = SharedBuild()
# The logs, and the shop whose revenue they must show.
SOUND = {
    "most purchases follow no list": (UNUSUAL.add(SHOWN, EVENTS + strangers()), SHOP),
    "a little late": (UNUSUAL.add(SHOWN, shifted(EVENTS, seconds=5)), SHOP),
    "a signal that starts at 14:00": (UNUSUAL.add(SHOWN, EVENTS + FAVORITES), SHOP),
    "tiny": (UNUSUAL.add(TINY.impressions, TINY.events), TINY),
    "office hours": (UNUSUAL.add(OFFICE.impressions, OFFICE.events), OFFICE),
    "a night robot": (UNUSUAL.add(OFFICE.impressions + ROBOT, OFFICE.events), OFFICE),
}


def assert_sound(project, shop):
    [revenue] = project.query(f"from daily_metrics where metric = 'revenue' and dt = '{DAY}'")
    assert revenue["numerator"] == approx(shop.truth["revenue"] * shop.a_day) and revenue["is_final"]
    checks = project.query(f"select distinct status, detail from daily_health where dt = '{DAY}'")
    assert checks == [{"status": "ok", "detail": None}]


def test_a_plain_day_is_final_and_right(template):
    assert_sound(template, SHOP)
    assert figures(template.table("daily_metrics")) == approx(SHOP.truth)


def test_a_day_whose_events_name_only_users_is_final_and_right(project):
    assert figures(project.logs(SHOWN, BY_USER).build()) == approx(SHOP.truth)
    assert_sound(project, SHOP)


@pytest.mark.parametrize(("case", "visits"), SOUND.values(), ids=SOUND.keys(), indirect=["case"])
def test_an_unusual_day_is_final_and_right(case, visits):
    assert_sound(case, visits)


def test_a_closed_weekend_is_no_missing_export(project):
    for name, rows in {"impressions": OFFICE.impressions, "events": OFFICE.events}.items():
        friday = [row for row in rows if at(0) <= row["ts"] < at(24)]
        project.write(f"{DAY}/{name}.csv", friday)
    project.settings('[impressions]\npath = "{date}/impressions.csv"\n[events]\npath = "{date}/events.csv"')
    assert not project.build()[0]["is_final"]
    project.write("2023-07-18/events.csv", shifted(friday, days=3))
    assert project.build()[0]["is_final"]


@pytest.mark.parametrize(
    ("placeholders", "setting"), [(["undefined", "(Not Set)"], ""), (["0"], "anonymous_users = [0]")]
)
def test_nobody_is_credited_with_a_strangers_purchase(project, placeholders, setting):
    impressions, events = shown("mine", "ab", at(8), user_id="u"), [event("purchase", "b", user_id="u", value=5)]
    for price, each in enumerate(placeholders, 9):
        impressions += shown(f"of {each}", "a", user_id=each)
        events.append(event("purchase", "a", user_id=each, value=price))
    project.logs(impressions, events, setting).build()
    assert project.column("revenue") == {"mine": 5}
    assert project.quality("impressions") == {"used": 2, "unattributed": len(placeholders)}
    assert project.quality("events") == {"used": 1, "unattributed": len(placeholders)}


def test_user_0_is_real_if_the_settings_say_so(project):
    project.logs(signed_out(SHOWN, "0"), signed_out(EVENTS, "0"), "anonymous_users = []").build()
    assert "0" in project.column("user_id").values()


@UNUSUAL.case(*(changed(rows, "user_id", lambda user: str(int(user) % 10)) for rows in (SHOWN, EVENTS)))
def test_user_0_is_real_if_it_is_like_any_other(case):
    assert "0" in case.column("user_id").values()


def test_user_0_is_no_fault_where_no_event_is_matched_by_user(project):
    rows = signed_out(in_the_rows([each for each in EVENTS if not is_purchase(each)]), "0")
    assert figures(project.logs(rows).build())["ctr"] == approx(SHOP.truth["ctr"])


def test_a_hole_is_open_while_late_rows_may_fill_it(project):
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    days = (yesterday - at(0).date()).days
    project.logs(shifted(SHOWN, days=days), shifted(outside(EVENTS, 14, 16), days=days), "lateness_hours = 48")
    notes = project.build(yesterday).notes
    assert any("is doubtful: almost no click" in note for note in notes)
    assert project.query("""select status from daily_health where "check" = 'event_holes'""") == [{"status": "open"}]


def test_force_publishes_a_refused_day_and_marks_it_until_it_is_rebuilt(project):
    project.logs(SHOWN, outside(EVENTS, 14, 16))
    result = project.run("metrics", "--date", "2023-07-14", "--to", DAY, "--force")
    assert result.exit_code == 0 and f"{DAY} is doubtful: it was forced, although almost no" in result.stdout
    assert project.query("""select dt::text as dt, "check" from daily_health where status = 'forced'""") == [
        {"dt": DAY, "check": "event_holes"}
    ]
    project.logs(SHOWN, EVENTS).build()
    assert not project.query("from daily_health where status = 'forced'")


def test_a_refused_day_does_not_hold_up_the_others_of_its_range(project):
    result = project.logs(SHOWN, outside(EVENTS, -20, -14)).run("metrics", "--date", "2023-07-14", "--to", NEXT_DAY)
    assert result.exit_code == 2
    assert "2023-07-14 is refused" in result.stderr and f"Published: {DAY} to {NEXT_DAY}" in result.stderr
    for table in ("recommendation_metrics", "request_items", "daily_exposure", "daily_health", "runs"):
        assert {str(row["dt"]) for row in project.query(f"select distinct dt from {table}")} == {DAY, NEXT_DAY}
    assert figures(project.query(f"from daily_metrics where dt = '{DAY}'")) == approx(SHOP.truth)


@pytest.mark.parametrize(
    ("impressions", "events", "words"),
    [
        (outside(SHOWN, -99, 20), outside(EVENTS, -99, 20), "the impressions now have"),
        (SHOWN, EVENTS[::2], "the events now have"),
        (SHOWN, outside(EVENTS, 24, 99), "the days after it have lost some"),
        (outside(SHOWN, 24, 48), outside(EVENTS, 24, 48), "the days after it have lost some"),
    ],
)
@pytest.mark.usefixtures("shop")
def test_a_log_that_was_rotated_away_does_not_replace_its_day(project, impressions, events, words):
    with pytest.raises(rankwh.InputError, match=words):
        project.logs(impressions, events).build()
    assert figures(project.table("daily_metrics")) == approx(SHOP.truth)


@pytest.mark.parametrize("expired", ["the day", "the next day"])
@pytest.mark.usefixtures("shop")
def test_a_setting_that_changes_no_rows_excuses_no_loss(project, expired):
    logs = (outside(rows, *((-99, 13) if expired == "the day" else (24, 48))) for rows in (SHOWN, EVENTS))
    columns = {"impressions.columns": 'half = "right(user_id, 1)"', "events.columns": 'value = "value * 1"'}
    with pytest.raises(rankwh.InputError, match="The published day stays as it is"):
        project.logs(*logs, 'k = 5\ndimensions = ["half"]', **columns).build()
    assert figures(project.table("daily_metrics")) == approx(SHOP.truth)


def test_a_small_final_day_is_not_replaced_once_all_its_events_are_gone(project):
    around = [event("click", "a", "earlier", at(-3))]
    impressions = shown("earlier", "a", at(-4)) + shown("r", "a")
    project.logs(impressions, [*around, event("click", "a", "r")]).build()
    with pytest.raises(rankwh.InputError, match=f"the events now have 0 rows of {DAY}"):
        project.logs(impressions, around).build()
    assert project.column("clicks") == {"r": 1}


def test_fewer_rows_are_no_loss_if_they_were_repeats_or_the_settings_ask_for_fewer(project):
    project.logs(SHOWN + SHOWN, EVENTS + EVENTS).build()
    assert figures(project.logs(SHOWN, EVENTS).build()) == approx(SHOP.truth)
    project.logs(SHOWN, EVENTS, impressions_options='where = "position < 5"').build()
    assert set(project.column("shown").values()) == {4}


def test_a_damaged_later_file_does_not_turn_a_final_day_into_a_lesser_one(project):
    for name, rows in {"impressions": SHOWN, "events": EVENTS}.items():
        for day in {row["ts"].date() for row in rows}:
            project.write(f"{day}/{name}.parquet", [row for row in rows if row["ts"].date() == day])
    project.settings('[impressions]\npath = "{date}/impressions.parquet"\n[events]\npath = "{date}/events.parquet"')
    project.build()
    project.write(f"{NEXT_DAY}/events.parquet", b"PAR1 and no more")
    with pytest.raises(rankwh.InputError, match=f"{NEXT_DAY}/events.parquet"):
        project.build()
    assert figures(project.query("from daily_metrics where is_final")) == approx(SHOP.truth)
