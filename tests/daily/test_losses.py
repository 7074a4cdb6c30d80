"""Logs that lose or garble a part of a day are refused, and sound logs that only look so are published.

One simulated shop holds many cases, so that one run judges them all. Each has three days, and is judged on the last.
Its two models are the same ranker. A case is SQL over `lists`, `shown` and `events`, where $day is the day that is
judged and $days are all three. `luck` is a number from 0 to 1 that is drawn for each row.
"""

from contextlib import closing
from datetime import date, timedelta

import duckdb
import numpy as np
import pytest
from pytest import approx

import rankwh
from rankwh.daily.accounting import credited_note
from rankwh.inputs.mapping import NO_ITEM
from support.project import DAY, at, event, shown
from support.staging import StagedProject

pytestmark = pytest.mark.usefixtures("no_catalog")

SEED, FIRST_DAY, LISTS_A_DAY, LENGTH = 1, date(2024, 3, 4), 1500, 4
SHOP = """
create table lists as select
    'r' || number as request_id, day, luck, second // 3600 as hour,
    date '2024-03-04' + to_days(day) + to_seconds(second) as ts,
    'u' || person as user_id, if(person % 2 = 0, 'A', 'B') as model, if(person // 2 % 10 < 3, 'ios', 'web') as platform,
    if(number % 3 = 0, 'similar', 'search') as surface, 0.45 as appeal, number
from drawn_lists"""
VISITS = """
create table shown as
select lists.* exclude (luck), 'i' || (number * 7 + position) % 5000 as item_id, position, drawn.luck, chance, price
from lists inner join drawn_items as drawn using (number);
create table events as
select * replace (ts + interval 5 second as ts, random_too(chance) as luck), 'click' as event_type,
    null::double as value, null::text as event_id, null::text as currency
from shown where chance < appeal / position ^ 0.8;
insert into events
select * replace (ts + interval 85 second as ts, 'purchase' as event_type, price as value, random_too(luck) as luck)
from events where luck < 0.15"""


def lose(where):
    return f"delete from events where $day and {where}"


def again(minutes, where="true", more=""):
    copies = f"* replace (ts + interval {minutes} minute as ts{more})"
    return f"insert into events select {copies} from events where $day and {where}"


# The SQL before people act, the SQL after, and the words of the refusal or None.
CASES = {
    "one arm sends no events": ("", lose("model = 'B'"), "lists of model 'B', though"),
    "one platform sends no events": ("", lose("platform = 'ios'"), "lists with platform 'ios', though"),
    "one arm of one platform sends none": (
        "",
        lose("model = 'B' and platform = 'ios'"),
        "of model 'B' with platform 'ios', though",
    ),
    "one arm falls silent at noon": ("", lose("model = 'B' and hour >= 12"), "of model 'B' shown from 1"),
    "one arm loses its purchases": ("", lose("model = 'B' and event_type = 'purchase'"), "almost no purchase"),
    "a few events of an arm get through": ("", lose("model = 'B' and luck > 0.005"), "of model 'B'"),
    "a small platform sends no events": (
        "update lists set platform = 'tv' where $days and luck < 0.04",
        lose("platform = 'tv'"),
        "with platform 'tv'",
    ),
    "a new model sends no clicks": (
        "update lists set model = 'C' where $day and luck < 0.1",
        lose("model = 'C' and event_type = 'click'"),
        "of model 'C'",
    ),
    "a platform has never sent any": ("update lists set appeal = 0 where $days and platform = 'ios'", "", "'ios'"),
    "a platform changes its item ids": (
        "",
        "update events set item_id = md5(item_id) where $day and platform = 'ios'",
        "with platform 'ios'",
    ),
    "half of the impressions are lost": ("", "delete from shown where $day and luck < 0.5", "did not show"),
    "events carry a stale request id": (
        "",
        "update events set request_id = 'r' || number - 1 where $day and luck < 0.4",
        "did not show",
    ),
    "events are delivered twice": ("", again(7), "repeat another within the hour"),
    "most purchases lack a value": ("", "update events set value = null where $day and platform = 'web'", "no value"),
    "a small model's purchases lack one": (
        "update lists set model = 'C' where $days and luck < 0.05",
        "update events set value = null where $day and request_id in "
        "(select request_id from events where $day and model = 'C' and value > 0 order by ts limit 5)",
        "purchases of model 'C' have no value",
    ),
    "two currencies": (
        "",
        "update events set currency = if(platform = 'ios', 'JPY', 'usd') where $day and hour between 1 and 22",
        "'JPY' has no rate",
    ),
    "a platform seldom clicks": ("update lists set appeal = appeal / 15 where $days and platform = 'ios'", "", None),
    "a small one that seldom clicks has no click": (
        "update lists set platform = 'tv', appeal = appeal / 10 where $days and luck < 0.04",
        lose("platform = 'tv'"),
        None,
    ),
    # 120 lists a day, of which 0.7 / 50 have a click, are without one for three days once in 150 times.
    "a small one that clicks a fiftieth as often has none for three days": (
        "update lists set platform = 'tv', appeal = 0 where $days and luck < 0.08",
        "",
        None,
    ),
    "a new model has no click on a platform that seldom clicks": (
        "update lists set appeal = appeal / 30 where $days and platform = 'ios';"
        "update lists set model = 'C' where $day and model = 'B' and luck < 0.6",
        lose("model = 'C' and platform = 'ios'"),
        None,
    ),
    "a small platform has never sent any, for too many lists to be one that seldom clicks": (
        "update lists set platform = 'tv', appeal = 0 where $days and luck < 0.18",
        "",
        "with platform 'tv'",
    ),
    "a platform cannot buy": ("", "delete from events where $days and platform = 'ios' and value > 0", None),
    "clicks on lists that are not logged": ("", again(0, more=", md5(request_id) as request_id"), None),
    "a ranker breaks in a segment": ("update lists set appeal = appeal / 10 where $day and platform = 'ios'", "", None),
    "a ranker breaks, and its few clicks bring no purchase": (
        "update lists set appeal = appeal / 10 where $day and platform = 'ios'",
        lose("platform = 'ios' and value > 0"),
        None,
    ),
    "a ranker breaks at noon": ("update lists set appeal = appeal / 10 where $day and hour >= 12", "", None),
    "a robot has a platform to itself": (
        "update lists set user_id = 'robot', platform = 'tv', appeal = 0 where $day and luck < 0.2",
        "",
        None,
    ),
    "some people buy again at once": ("", again(7, "value > 0 and luck < 0.25"), None),
    "everyone buys again hours later": ("", again(180, "value > 0"), None),
    "an order id tells twins apart": (
        "",
        again(7, "value > 0") + "; update events set event_id = request_id || item_id || ts where $day",
        None,
    ),
}
# These have surfaces, and their events name only a device.
OF_A_SITE = {
    "a surface sends no events": ("", lose("surface = 'similar'"), "lists on surface 'similar', though"),
    "an arm of a surface sends none": (
        "",
        lose("surface = 'similar' and model = 'B'"),
        "of model 'B' on surface 'similar', though",
    ),
    "the events' devices are in upper case": (
        "",
        "update events set user_id = upper(user_id) where $day",
        "an event has device_id 'U",
    ),
    "unknown devices are device 0": ("update lists set user_id = '0' where $day and luck < 0.3", "", "device id '0'"),
    "hours of impressions are missing": ("", "delete from shown where $day and hour between 5 and 8", "of device_id"),
    "a surface is seldom clicked": ("update lists set appeal = 0.003 where $days and surface = 'similar'", "", None),
}


def judged(folder, cases, settings, shown_ids, event_ids):
    """The row of daily_status of each case's day."""
    chance, days = np.random.default_rng(SEED), 3 * len(cases) + 1
    number = np.arange(days * LISTS_A_DAY)
    lists = {"number": number, "day": (number // LISTS_A_DAY).astype("int32"), "luck": chance.random(len(number))}
    lists |= {"second": chance.integers(86_000, size=len(number)), "person": chance.integers(3000, size=len(number))}
    items = {"number": np.repeat(number, LENGTH), "position": np.tile(np.arange(1, LENGTH + 1), len(number))}
    items |= {name: chance.random(len(number) * LENGTH) for name in ("luck", "chance")}
    items["price"] = chance.integers(10, 40, len(number) * LENGTH)

    with duckdb.connect() as db:
        db.register("drawn_lists", lists).register("drawn_items", items)
        db.execute("create macro random_too(luck) as luck * 9973 % 1")
        for step, sql in enumerate([SHOP, VISITS]):
            db.execute(sql)
            for nth, case in enumerate(cases.values()):
                db.execute(case[step].replace("$days", f"day // 3 = {nth}").replace("$day", f"day = {3 * nth + 2}"))
        for name, columns in {
            "shown": f"{shown_ids}, model, platform, surface, position",
            "events": f"{event_ids}, event_id, event_type, value, currency",
        }.items():
            db.sql(f"select {columns}, item_id, ts from {name}").to_parquet(str(folder / f"{name}.parquet"))
    inputs = '[impressions]\npath = "shown.parquet"\n[events]\npath = "events.parquet"'
    project = StagedProject(folder).settings(f'dimensions = ["platform"]\n{settings}\n{inputs}')
    with closing(project.stage(FIRST_DAY, FIRST_DAY + timedelta(days=days - 2))):
        return dict(zip(cases, project.table("daily_status")[2::3], strict=True))


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    ids, device = "request_id, user_id", "user_id as device_id"
    of_a_shop = judged(tmp_path_factory.mktemp("shop"), CASES, "", ids, ids)
    of_a_site = judged(tmp_path_factory.mktemp("site"), OF_A_SITE, "[surfaces.search]", f"request_id, {device}", device)
    return of_a_shop | of_a_site


@pytest.mark.parametrize("case", CASES | OF_A_SITE)
def test_a_day_is_refused_with_its_cause_only_if_its_logs_are_damaged(days, case):
    day, words = days[case], (CASES | OF_A_SITE)[case][2]
    if words:
        assert day["status"] == "refused" and words in day["detail"], day["detail"]
    else:
        assert (day["status"], day["detail"]) == ("final", None)


def test_currencies_are_refused_until_each_has_a_rate_whichever_day_they_come_on(project):
    lists = shown("dollars", "a") + shown("yen", "a") + shown("after", "a", at(60))
    events = [
        event("purchase", "a", "dollars", value=20, currency="USD"),
        event("purchase", "a", "yen", at(25), value=3000, currency="JPY"),
    ]
    for rates in ({}, {"currencies": "JPY = 0.01"}):
        with pytest.raises(rankwh.InputError, match=r"has no rate(.|\n)*\[currencies\]"):
            project.logs(lists, events, **rates).build()
    project.logs(lists, events, currencies="JPY = 0.01\nUSD = 1").build()
    assert project.column("revenue") == {"dollars": 20, "yen": approx(30)}


def test_a_currency_that_changes_overnight_is_refused(project):
    lists = [
        row
        for hour, currency in [(-3, "USD"), (9, "JPY")]
        for row in shown(currency, "a", at(hour), purchase=1, revenue=5, currency=currency)
    ]
    refusal = project.logs(lists).run("metrics", "--date", "2023-07-14", "--to", DAY).stderr
    assert f"{DAY} is refused: revenue in " in refusal and "Published: 2023-07-14." in refusal


@pytest.mark.parametrize("listed", ["p{}", "sku-{}"])
def test_orders_that_name_a_variant_are_refused_with_the_mapping_that_mends_them(project, listed):
    lists, events = [], []
    for nth in range(100):
        item, user = listed.format(nth % 7), {"user_id": f"u{nth}"}
        lists += shown(f"r{nth}", [item], **user)
        events += [event("click", item, f"r{nth}", **user)]
        events += [event("purchase", item + ["", "-red", "-red-m"][nth % 3], value=10, **user)] * (nth % 2)
    events = [{"Sku" if name == "item_id" else name: value for name, value in row.items()} for row in events]
    refusal = project.logs(lists, events, **{"events.columns": 'item_id = "Sku"'}).run("metrics", "--date", DAY).stderr
    assert "33 of 50 purchase events match no impression, and many name a variant" in refusal

    mapping = refusal[refusal.index("item_id = ") :].splitlines()[0]
    built = project.logs(lists, events, **{"events.columns": mapping}).build()
    assert {row["metric"]: row["value"] for row in built}["conversion_rate"] == 0.5


def test_the_summary_gives_the_credited_share_of_each_type(project):
    events = [event("click", "a", "r"), event("view", "a", "r"), event(f"page_view{NO_ITEM}", None, "r")]
    events += [event("cart", item, "r") for item in "abcd"]
    built = project.logs(shown("r", "a"), events).build()
    assert credited_note(built) == "Credited to a list: 25% of 4 cart events, 100% of 1 click event."
    assert "Events that name no item, and so earn nothing: page_view (1)." in built.notes
