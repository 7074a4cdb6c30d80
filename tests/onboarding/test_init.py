import tomllib
from math import log2

import pytest
from pytest import approx

import rankwh
from support.places import public_data
from support.project import DAY, at, event, shown


@pytest.fixture(autouse=True)
def in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def test_a_draft_of_a_teams_own_export_builds_as_it_is(project):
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


def test_it_says_what_it_could_not_guess(project):
    project.write("log.csv", "request_id,thing,position,ts\nr,a,1,07/08/2023 09:00\n")
    unsettled = {row["setting"] for row in rankwh.init("log.csv") if row["how"].startswith("NOT")}
    assert unsettled == {"item_id", "timestamp_format", "path"}
    assert '# item_id = "your_column"' in project.config.read_text()


def test_lists_a_catalogue_and_judgments_are_recognised(project):
    project.write("log.jsonl", [{"request_id": "r", "timestamp": at(), "results": ["a", "b"], "search_query": "q"}])
    project.write("catalogue.csv", [{"sku": "a", "release_date": DAY}])
    project.write("grades.csv", "query,doc_id,relevance\nq,b,2\n")
    rankwh.init("log.jsonl", "catalogue.csv", "grades.csv")
    project.build()
    assert project.column("rr") == {"r": 0.5}


def test_expedias_draft_builds(project):
    command = rankwh.init(public_data("expedia/expedia_logs.csv.gz")).notes[-1]
    assert {row["value"] for row in project.build(command.split()[-1]) if row["metric"] == "engaged_rate"} == {1}


def test_it_overwrites_nothing_and_needs_impressions(project):
    project.shop()
    assert "exists already" in project.run("init", "impressions.csv").stderr
    project.config.unlink()
    assert "Add the log of impressions" in project.run("init", "events.csv").stderr
    assert "no file matches" in project.run("init", "nothing.csv").stderr
    assert not project.config.exists()


def test_prices_and_star_ratings_are_not_taken_for_seconds_and_grades(project):
    project.write("shown.csv", shown("r", "ab", rating=5))
    more = {"price": 99, "dwell_ms": 2000}
    project.write("acted.csv", [event("dwell", "a", "r", **more), event("purchase", "b", "r", **more)])
    rankwh.init("shown.csv", "acted.csv")
    project.build()
    assert project.column("[rr, revenue]") == {"r": [0.5, 99]}
