"""A metric of the settings reaches every reader of the warehouse, and so do the days of an earlier release."""

import random
import tarfile

import pytest
from pytest import approx

import rankwh
from support.places import FIXTURES
from support.project import DAY, Project, at, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

FIRST_DAY, NEXT_DAY = "2023-07-01", "2023-07-16"


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    """Two simulated weeks in which people dislike 10% of A's lists and 30% of B's; on the last day, all in sport."""
    chance, rows = random.Random(1), []
    for day in range(-14, 1):
        for user in range(400):
            model, topic = "AB"[user % 2], "sport" if user % 4 < 2 else "music"
            disliked = chance.random() < {"A": 0.1, "B": 0.3}[model] or (day, topic) == (0, "sport")
            facts = {"user_id": user, "model": model, "topic": topic, "dislike": int(disliked)}
            rows += shown(f"{day}/{user}", "a", at(24 * day + user / 17), click=int(chance.random() < 0.5), **facts)
    sections = {"signals": 'dislike = "any"', "metrics.dislike_rate": 'numerator = "dislike"\nbetter = "lower"'}
    project = Project(tmp_path_factory.mktemp("feed")).logs(rows, settings='dimensions = ["topic"]', **sections)
    project.build(FIRST_DAY, DAY)
    return project


def test_compare_knows_that_lower_is_better(feed):
    rows = rankwh.compare("A", "B", FIRST_DAY, "2023-07-14", config=feed.config)
    [row] = [row for row in rows if row["metric"] == "dislike_rate"]
    assert (row["difference"], row["result"]) == (approx(0.2, abs=0.03), "worse")


def test_drilldown_blames_the_segment(feed):
    rows = rankwh.drilldown(DAY, metric="dislike_rate", config=feed.config)
    assert rows[0]["segment"] == "sport"


def test_the_gauges_and_the_report_show_it(feed):
    assert 'recommendation_dislike_rate{model="A",topic="sport"} 1.0' in rankwh.prometheus(config=feed.config)
    rankwh.report(feed.folder / "report.html", config=feed.config)
    assert "dislike_rate" in (feed.folder / "report.html").read_text()


def test_postgres_gets_it_and_the_items(feed, postgres):
    rankwh.publish(postgres.url, config=feed.config)
    with postgres.connect() as connection:
        queries = [
            "select sum(numerator) from daily_metrics where metric = 'dislike_rate'",
            "select count(*) from request_items where dislike",
        ]
        counts = {connection.execute(sql).fetchone()[0] for sql in queries}
    assert counts == {sum(line.split(",")[-1] == "1" for line in (feed.folder / "impressions.csv").read_text().split())}


def test_the_days_of_format_1_are_compared_with_new_ones_and_say_what_they_lack(project):
    with tarfile.open(FIXTURES / "warehouse-format-1.tar.gz") as archive:
        archive.extractall(project.shop().folder, filter="data")
    report = project.folder / "report.html"
    rankwh.report(report, config=project.config)
    assert f"rankwh metrics --date {DAY}" in report.read_text()

    assert "other settings" not in project.run("metrics", "--date", NEXT_DAY).stderr
    assert len(project.query("select distinct rules from daily_metrics")) == 1
    compared = rankwh.compare("v1", "v2", DAY, NEXT_DAY, config=project.config)
    assert {"ndcg@10", "revenue"} <= {row["metric"] for row in compared}
    assert project.run("drilldown", "--date", NEXT_DAY).exit_code == 0
