import csv
import re
import tomllib
from contextlib import closing
from math import log2
from pathlib import Path
from statistics import mean

import pytest
from pytest import approx

import rankwh
from support.places import public_data
from support.project import DAY, at, event, shown
from support.trackers import TRACKERS


@pytest.fixture(autouse=True)
def in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


@pytest.fixture
def untried(monkeypatch):
    """Spares the build of a draft's trial, for a test that reads the logs by that draft itself."""
    monkeypatch.setattr("rankwh.onboarding.draft.trial", lambda *_: ("", "not tried", []))


@pytest.fixture
def scored_only(project, monkeypatch):
    """A trial that scores its day, and neither checks nor publishes it."""

    def metrics(day, force, config):
        with closing(project.stage(day, settings=config)):
            return project.query("select * from daily_metrics")

    monkeypatch.setattr("rankwh.onboarding.trial.metrics", metrics)


def test_a_draft_of_a_teams_own_export_builds_as_it_is(project, untried):
    for day in (0, 1):
        folder = f"logs/{at(24 * day).date()}"
        rows = [
            f"s{day}{n};u{n};{'ab'[n % 2]};{['app', 'web'][n // 2]};{at(9 + 24 * day)};p{slot};{slot}"
            for n in range(4)
            for slot in range(3)
        ]
        header = "Weekly export\n\nSearch ID;Customer ID;Variant;platform;Event Time;SKU;Rank\n"
        project.write(f"{folder}/shown-{day}.csv", header + "\n".join(rows))
        actions = [
            {"time": at(10 + 24 * day), "search_id": f"s{day}0", "product": {"id": "p1"}, "action": name, "amount": 5}
            for name in ("Add To Cart", "buy", 'share"\n')
        ]
        project.write(f"{folder}/from-{at(24 * day - 24).date()}.jsonl", actions)

    report = rankwh.init("logs")
    settings = tomllib.loads(project.config.read_text())
    assert (settings["impressions"]["path"], settings["events"]["path"]) == (
        "logs/{date}/shown-*.csv",
        "logs/{date}/from-*.jsonl",
    )
    assert settings["events"]["types"] == {"Add To Cart": "cart", "buy": "purchase"}
    assert {"input": "impressions", "setting": "request_id", "value": '"Search ID"', "how": "guessed"} in report
    assert any(row["how"].startswith("unknown") and "share" in row["setting"] for row in report)
    assert report.notes[-1] == "rankwh metrics --date 2023-07-16"

    project.build()
    [row] = project.query("select model, user_id, platform, ndcg, revenue from recommendation_metrics where ndcg > 0")
    assert tuple(row.values()) == ("a", "u0", "app", approx(1 / log2(3)), 5)


def test_a_last_file_that_has_hardly_begun_does_not_speak_for_the_others(project, untried):
    lists = [row | {"event_type": "impression"} for row in shown("r", "abc")]
    project.write("logs/1.jsonl", [*lists, event("click", "c", "r")])
    project.write("logs/2.jsonl", [event("purchase", "c", "r", at(25))])
    rankwh.init("logs")
    assert project.stage().column("(rr, purchases)") == {"r": (1 / 3, 1)}


def test_it_says_what_it_could_not_guess(project):
    project.write("log.csv", "request_id,thing,position,ts\nr,a,1,07/08/2023 09:00\n")
    unsettled = {row["setting"] for row in rankwh.init("log.csv") if row["how"].startswith("NOT")}
    assert unsettled == {"item_id", "timestamp_format", "path"}
    assert '# item_id = "your_column"' in project.config.read_text()


def test_lists_a_catalogue_and_judgments_are_recognised(project, untried):
    project.write("log.jsonl", [{"request_id": "r", "timestamp": at(), "results": ["a", "b"], "search_query": "q"}])
    project.write("catalogue.csv", [{"sku": "a", "release_date": DAY}])
    project.write("grades.csv", "query,doc_id,relevance\nq,b,2\n")
    rankwh.init("log.jsonl", "catalogue.csv", "grades.csv")
    project.stage()
    assert project.column("rr") == {"r": 0.5}


def tried(*logs):
    """The report's last row, and the draft."""
    row = rankwh.init(*logs)[-1]
    assert row["setting"] == "trial"
    return row, tomllib.loads(Path("rankwh.toml").read_text())


def test_expedias_draft_has_the_bookings_and_names_the_arm(project, scored_only):
    report = rankwh.init(public_data("expedia/expedia_logs.csv.gz"))
    columns = rankwh.load_settings(project.config).impressions.columns
    assert (columns["click"], columns["purchase"]) == ("binary_relevance", "graded_relevance = 'booked'")
    assert {row["value"]: row["how"] for row in report if row["how"].startswith("unmapped")} == {
        "random_bool": "unmapped: it looks like the arm of a test"
    }
    day = report[-1]["value"].split()[-1]
    lines = public_data("expedia/expected_daily.csv").read_text().splitlines()
    rows = [row for row in csv.DictReader(lines) if (row["dt"], row["metric"]) == (day, "ndcg@10")]
    ndcg = sum(float(row["value"]) * int(row["requests"]) for row in rows) / sum(int(row["requests"]) for row in rows)
    assert f"NDCG@10 {ndcg:.4f} " in report[-1]["value"]


def test_ebnerds_draft_builds(project):
    row, draft = tried(public_data("ebnerd/behaviors.parquet"))
    assert draft["impressions"]["columns"]["click"] == "list_contains(article_ids_clicked, item_id)"
    assert row["how"] == "tried on your files"


@pytest.mark.parametrize("name", TRACKERS)
def test_a_standard_tracker_is_recognised(project, scored_only, name):
    row, draft = tried(*TRACKERS[name].write(project))
    assert draft["impressions"]["preset"] == draft.get("events", draft["impressions"])["preset"] == name
    assert f"NDCG@10 {mean(ndcg for ndcg, _ in TRACKERS[name].figures):.4f} " in row["value"]


@pytest.mark.parametrize("lists", [shown("r", "abc"), [{"request_id": "r", "ts": at(), "items": ["a", "b", "c"]}]])
def test_one_stream_gives_both_inputs(project, scored_only, lists):
    project.write("all.jsonl", [*(row | {"event_type": "impression"} for row in lists), event("click", "c", "r")])
    assert "NDCG@10 0.5000 over 1 request" in tried("all.jsonl")[0]["value"]


@pytest.mark.parametrize(
    "cells",
    [
        {"items": "['a', 'b', 'c']", "clicked": "['c']"},
        {"results": "a|b|c", "clicked_item": "c"},
        {"hits": '[{"id": "a"}, {"id": "b"}, {"id": "c"}]', "clicked_ids": '["c"]'},
    ],
)
def test_lists_of_shown_and_clicked_items(project, scored_only, cells):
    project.write("log.csv", [{"request_id": "r", "ts": at(), **cells}])
    assert "NDCG@10 0.5000 over 1 request" in tried("log.csv")[0]["value"]


def test_an_order_counts_once_and_an_offered_signal_works_as_written(project, untried):
    project.write("shown.csv", shown("r", "ab"))
    orders = [event("purchase", "a", "r", at(10, n), order_id="o", event_id=n, value=30) for n in (1, 2)]
    project.write("acted.csv", [*orders, event("Sent On", "b", "r", event_id=3)])
    rankwh.init("shown.csv", "acted.csv")
    project.settings(re.sub(r'(?m)^# (?="Sent On"|sent_on)', "", project.config.read_text())).stage()
    assert project.column("[revenue, sent_on]") == {"r": [30, 1]}


@pytest.mark.parametrize("is_timed", [False, True])
def test_a_type_that_is_mapped_later_keeps_its_value(project, untried, is_timed):
    project.write("shown.csv", shown("r", "ab"))
    acted = [event("purchase", "a", "r", amount=100), event("refund", "a", "r", at(11), amount=-30)]
    acted += [event("dwell", "a", "r", amount=100, seconds=8), event("listen", "b", "r", seconds=40)] * is_timed
    project.write("acted.csv", acted)
    rankwh.init("shown.csv", "acted.csv")
    draft = re.sub(r'# "refund" = .*', 'refund = "purchase"', project.config.read_text())
    project.settings(re.sub(r'# "listen" = .*', 'listen = "watch"', draft)).stage()
    assert project.column("[revenue, seconds]") == {"r": [70, 48 if is_timed else None]}


@pytest.mark.parametrize("later", ["Dwell", "listen"])
def test_a_price_is_never_taken_for_seconds(project, untried, later):
    project.write("shown.csv", shown("r", "ab"))
    acted = [event(kind, "a", "r", price=499) for kind in ("purchase", "listen")]
    project.write("acted.csv", acted)
    rankwh.init("shown.csv", "acted.csv")
    project.write("acted.csv", [acted[0], event(later, "b", "r", price=499)])
    project.settings(re.sub(r'# "listen" = .*', 'listen = "watch"', project.config.read_text()))
    rows = project.stage().query("select value, problem from stg_rankwh__events order by line")
    assert rows == [{"value": 499, "problem": None}, {"value": None, "problem": "no_seconds"}]


def test_a_file_of_orders_is_not_taken_for_more_impressions(project, untried):
    project.write("a_orders.jsonl", [{"order_id": "o", "user_id": "u", "ts": at(), "lines": [{"sku": "a"}]}])
    project.write("searches.jsonl", shown("r", "ab", user_id="u", click=1))
    report = rankwh.init("a_orders.jsonl", "searches.jsonl")
    assert [row["value"] for row in report if row["how"].startswith("left out")] == ["a_orders.jsonl"]
    project.stage()
    assert project.column("clicks") == {"r": 2}


def test_a_draft_that_cannot_be_built_says_so(project):
    project.write("shown.csv", shown("r", "ab"))
    project.write("acted.csv", [event("click", "other", "elsewhere")])
    report = rankwh.init("shown.csv", "acted.csv")
    assert report[-1]["how"] == "NOT BUILT" and "matched an impression" in report.notes[0]
    assert not project.warehouse.exists()


def test_it_overwrites_nothing_and_needs_impressions(project):
    project.shop()
    assert "exists already" in project.run("init", "impressions.csv").stderr
    project.config.unlink()
    assert "Add the log of impressions" in project.run("init", "events.csv").stderr
    assert "no file matches" in project.run("init", "nothing.csv").stderr
    assert not project.config.exists()


def test_prices_and_star_ratings_are_not_taken_for_seconds_and_grades(project, untried):
    project.write("shown.csv", shown("r", "ab", rating=5))
    more = {"price": 99, "dwell_ms": 2000}
    project.write("acted.csv", [event("dwell", "a", "r", **more), event("purchase", "b", "r", **more)])
    rankwh.init("shown.csv", "acted.csv")
    project.stage()
    assert project.column("[rr, revenue]") == {"r": [0.5, 99]}


def requests(**columns):
    """Four lists of two items, whose columns take two values in turn."""
    return [
        row
        for n in range(4)
        for row in shown(f"r{n}", "ab", click=1, **{c: both[n % 2] for c, both in columns.items()})
    ]


@pytest.mark.parametrize("name", ["dwell_ms", "Dwell ms", "Dwell time (ms)"])
def test_milliseconds_become_seconds_however_the_column_is_spelled(project, untried, name):
    project.write("log.csv", requests(**{name: (2_000, 9_000)}))
    rankwh.init("log.csv")
    rows = project.stage().query("select request_id, dwell from source_impressions")
    assert {row["request_id"]: row["dwell"] for row in rows} == {"r0": 2, "r1": 9, "r2": 2, "r3": 9}


@pytest.mark.parametrize("name", ["desc", "case", "null", "类目"])
def test_a_column_named_as_sql_or_in_chinese_may_be_the_dimension(project, untried, name):
    project.write("log.csv", requests(**{name: "xy"}))
    rankwh.init("log.csv")
    project.stage()
    assert project.column(f'"{name}"') == {"r0": "x", "r1": "y", "r2": "x", "r3": "y"}


def test_a_column_that_cannot_be_a_dimension_is_not_made_one(project, untried):
    project.write("log.parquet", requests(shown="xy", rr="xy", tags=(["a"], ["b"]), **{"Page Type": "xy"}))
    rankwh.init("log.parquet")
    assert rankwh.load_settings(project.config).dimensions == []


def test_a_readme_among_the_logs_is_left_out(project, untried):
    project.write("logs/README.txt", "Exported every night.")
    project.write("logs/shown.csv", shown("r", "ab", click=1))
    assert ("logs/README.txt", "left out: it has the columns of no input") in [
        (row["value"], row["how"]) for row in rankwh.init("logs")
    ]
    project.stage()
    assert project.column("clicks") == {"r": 2}


def test_a_path_that_would_also_read_another_input_is_marked(project):
    for name in ("app", "web"):
        project.write(f"{DAY}/{name}.csv", shown(name, "ab"))
    project.write(f"{DAY}/events.csv", [event("click", "a", "app")])
    [row] = [row for row in rankwh.init(DAY) if row["how"].startswith("NOT")]
    assert row["value"] == "{date}/*.csv" and f"also matches {DAY}/events.csv" in row["how"]


@pytest.mark.parametrize("header", ["request_id,item_id,position,ts,click", "request_id,items,ts,action"])
def test_a_log_without_rows_casts_no_doubt_on_its_times(project, header):
    project.write("log.csv", f"{header}\n")
    assert "timestamp_format" not in [row["setting"] for row in rankwh.init("log.csv")]


def test_an_unknown_encoding_is_named(project):
    project.write("log.csv", shown("r", "ab"))
    result = project.run("init", "log.csv", "--encoding", "ansi-ish")
    assert result.exit_code == 2 and "--encoding: 'ansi-ish' is no encoding" in result.stderr


def test_the_next_command_builds_every_day_of_one_export(project, untried, monkeypatch):
    monkeypatch.setattr("rankwh.onboarding.sample.ROWS", 4)
    days = [0, 0, -1, 2, 400]
    project.write("log.csv", [row for n, day in enumerate(days) for row in shown(n, "ab", at(24 * day), click=1)])
    assert rankwh.init("log.csv").notes[-1] == "rankwh metrics --date 2023-07-14 --to 2023-07-17"


@pytest.mark.parametrize("lists", ["offers", "impressions"])
def test_a_stream_may_have_a_list_and_its_clicked_item_in_some_rows(project, untried, lists):
    def step(seconds, action, reference, impressions=None):
        row = {"user_id": "u", "session_id": "s", "timestamp": at(9, seconds), "action_type": action}
        return row | {"reference": reference, lists: impressions, "prices": impressions and "50|60|70"}

    rows = [step(0, "search for city", "Bern"), step(1, "clickout", "12", "11|12|13"), step(2, "see image", "12")]
    project.write("log.csv", [*rows, step(3, "clickout", "13", "11|12|13")])
    rankwh.init("log.csv")
    assert sorted(project.stage().column("rr").values()) == [1 / 3, 1 / 2]


@pytest.mark.parametrize("types", [("query", "click"), ("search", "click"), None])
def test_a_stream_may_have_its_clicked_items_in_rows_of_their_own(project, untried, types):
    rows = [{"search_id": "r", "ts": at(), "results": "a|b|c"}, {"search_id": "r", "ts": at(9, 5), "target": "c"}]
    project.write("log.csv", [row | {"event": kind} for row, kind in zip(rows, types, strict=True)] if types else rows)
    rankwh.init("log.csv")
    assert project.stage().column("rr") == {"r": 1 / 3}


def test_the_objects_of_a_list_may_have_positions_and_outcomes(project, untried):
    hits = [{"id": "a", "position": 1, "clk": 1, "seen": True}, {"id": "b", "position": 0, "clk": 0, "seen": True}]
    project.write("log.jsonl", [{"request_id": "r", "ts": at(), "hits": hits}])
    assert "element.seen" in [row["value"] for row in rankwh.init("log.jsonl") if row["how"].startswith("unmapped")]
    assert project.stage().column("rr") == {"r": 1 / 2}


def test_a_click_may_be_called_clk_and_a_query_may_come_in_two_spellings(project, untried):
    project.write("log.csv", shown("r", "ab", clk=1, query="lamp", Query="Lamp!"))
    rankwh.init("log.csv")
    assert project.stage().column("(clicks, query)") == {"r": (2, "lamp")}


def test_a_whole_site_is_recognised_and_its_trial_gives_the_credited_share(project, no_catalog):
    places = ["home feed", "home feed", "search"]
    lists = [
        shown(f"r{n}", "ab", placement=place, anonymous_id=f"d{n}", visit_id=n, query="lamp" * (place == "search"))
        for n, place in enumerate(places)
    ]
    project.write("shown.csv", [row | {"user_id": None} for rows in lists for row in rows])
    paid = {"user_id": "u", "value": 10, "currency_code": "EUR"}
    acted = [event("click", "b", anonymous_id="d2", user_id="u"), event("purchase", "b", ts=at(10), **paid)]
    project.write("acted.csv", [*acted, event("purchase", "unlisted", ts=at(10), **paid)])
    project.write("catalogue.csv", [{"sku": "a", "product_name": "Lamp"}])
    report = rankwh.init("shown.csv", "acted.csv", "catalogue.csv")

    draft = tomllib.loads(project.config.read_text())
    assert (list(draft["surfaces"]), draft["default_surface"]) == (["search", "home feed"], "search")
    assert draft["dimensions"] == []
    assert draft["impressions"]["columns"] == {
        "device_id": "anonymous_id",
        "session_id": "visit_id",
        "surface": "placement",
    }
    assert (draft["events"]["columns"]["currency"], draft["items"]["columns"]["title"]) == (
        "currency_code",
        "product_name",
    )
    assert {"ctr", "session_success_rate", "reformulation_rate", "requests_per_session"} < set(draft["measures"])
    assert report[-1]["value"] == f"NDCG@10 {1 / log2(3):.4f} over 1 request of {DAY}, on search"
    assert "50% of 2 purchase events" in report.notes[0]


def test_a_trial_reads_more_rows_than_the_guesses_and_says_if_it_did_not_read_all(project, no_catalog, monkeypatch):
    monkeypatch.setattr("rankwh.onboarding.sample.ROWS", 2)
    monkeypatch.setattr("rankwh.onboarding.sample.TRIAL_ROWS", 3)
    project.write("shown.csv", [row for name in "wxyz" for row in shown(name, "a")])
    project.write("acted.csv", [event("purchase", "a", name) for name in "yz"])
    note = rankwh.init("shown.csv", "acted.csv").notes[0]
    assert "50% of 2 purchase events" in note and "only a sample" in note


def test_the_names_of_lists_are_offered_as_surfaces(project, untried):
    project.write("log.csv", requests(list_name=("found", "similar")))
    rankwh.init("log.csv")
    assert rankwh.load_settings(project.config).surfaces is None
    project.settings(re.sub(r"(?m)^# (?=\[surfaces|default_surface)", "", project.config.read_text()))
    assert project.stage().column("surface") == {"r0": "found", "r1": "similar", "r2": "found", "r3": "similar"}


def test_algolias_events_without_a_time_are_asked_for_one(project):
    searches, _ = TRACKERS["algolia"].write(project)
    project.write("untimed.jsonl", [{"eventType": "click", "queryID": "q", "objectIDs": ["a"]}])
    unsettled = [row for row in rankwh.init(searches, "untimed.jsonl") if row["how"].startswith("NOT")]
    assert [(row["input"], row["setting"]) for row in unsettled] == [("events", "ts")]
