"""The reference notices broken SQL, and `verify` notices what changed after publishing."""

import shutil

import duckdb
import pytest

import rankwh
from rankwh import rendering
from support.project import DAY, at, event, shown

ATTRIBUTION, REQUESTS = (f"models/intermediate/{folder}/int_rankwh__" for folder in ("attribution", "requests"))
BREAKAGES = [
    ("macros/gain.sql", "}} + 1))", "}} + 2))", "request '"),
    ("macros/gain.sql", "desc nulls last", "asc nulls last", "request 'graded'"),
    ("macros/grade.sql", ") > {{ scale.long_view_seconds", ") >= {{ scale.long_view_seconds", "request 'bounce'"),
    ("macros/measures/ap.sql", "' / position'", "' / (position + 1)'", "ap: SQL"),
    ("macros/measures/decayed_ap.sql", "* 3600", "* 60", "decayed_ap: SQL"),
    (ATTRIBUTION + "credits_by_user.sql", "in ('favorite', 'cart', 'purchase')", "= 'none'", "request 'clicked-first'"),
    (REQUESTS + "late_pages.sql", "resumed_at <= until", "false", "request 'paged'"),
    (ATTRIBUTION + "listings.sql", "min(position) as position", "max(position) as position", "request '"),
    (
        "models/marts/recommendation_metrics.sql",
        "left join outcomes",
        "inner join outcomes",
        "only the reference has it",
    ),
    ("models/marts/recommendation_metrics.sql", "where requests.problem is null", "where false", "reference"),
    ("macros/roll_up.sql", "nullif(denominator, 0)", "requests", "ctr of 'v1'"),
    ("models/marts/daily_item_exposure.sql", "count(*) as impressions", "1 as impressions", "daily_item_exposure"),
    ("models/marts/daily_exposure.sql", "2 * above", "above", "gini: SQL"),
]


@pytest.mark.parametrize(("file", "right", "wrong", "message"), BREAKAGES)
def test_broken_sql_publishes_nothing_and_shows_the_difference(
    project, tmp_path, monkeypatch, file, right, wrong, message
):
    broken = shutil.copytree(rendering.SQL_FOLDER, tmp_path / "sql")
    sql = (broken / file).read_text()
    assert right in sql
    (broken / file).write_text(sql.replace(right, wrong))
    monkeypatch.setattr(rendering, "SQL_FOLDER", broken)

    result = project.shop().run("metrics", "--date", DAY)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not project.warehouse.exists()


def test_verify_agrees_and_then_sees_a_changed_log(project):
    project.shop().build()
    assert project.run("verify", "--date", DAY, "--all").exit_code == 0

    log = project.folder / "events.csv"
    log.write_text(log.read_text().replace("purchase,199", "purchase,200"))
    result = project.run("verify", "--date", DAY)
    assert result.exit_code == 1
    assert "request 'graded'" in result.stdout and "revenue: SQL 199.0, reference 200.0" in result.stdout


@pytest.mark.parametrize(("table", "column"), [("recommendation_metrics", "ndcg"), ("daily_metrics", "numerator")])
def test_verify_sees_a_changed_table(project, table, column):
    project.shop().build()
    [file] = project.warehouse.glob(f"data/{table}/dt={DAY}/*/*.parquet")
    with duckdb.connect() as connection:
        connection.execute(f"create table t as from read_parquet('{file}', hive_partitioning = false)")
        connection.execute(f"update t set {column} = {column} + 1e-6; copy t to '{file}'")
    assert rankwh.verify(DAY, config=project.config)[0]["differences"] > 0


def test_a_large_day_is_sampled_by_whole_users_and_a_quiet_day_is_not_missed(project):
    impressions = [row for n in range(4000) for row in shown(f"r{n}", "a", user_id=f"u{n // 4}")]
    impressions += shown("quiet", "a", at(33), user_id="v")
    project.logs(impressions, [event("click", "a", "r0"), event("click", "a", "quiet", at(33))])
    project.build(DAY, "2023-07-16")

    busy, quiet = (row["verified_requests"] for row in project.query("from runs order by dt"))
    assert 500 < busy < 2000 and busy % 4 == 0
    assert quiet == 1


def test_verify_allows_for_a_measure_or_dimension_added_since(project):
    project.logs(shown("r", "ab", click=1, shelf="x")).build()
    project.settings('dimensions = ["shelf"]\nmeasures = ["hit@1"]\n' + project.config.read_text())
    assert rankwh.verify(DAY, config=project.config)[0]["differences"] == 0


def test_the_sample_knows_the_items_of_its_requests_anonymous_rows(project):
    impressions, items = [], [{"item_id": "new", "published_at": at(0)}]
    for n in range(3000):
        impressions += shown(f"r{n}", [f"old{n}"], click=1) + shown(f"r{n}", ["new"], start=2, user_id=f"u{n}", click=1)
        items.append({"item_id": f"old{n}", "published_at": at(-24)})
    project.write("items.csv", items)
    project.logs(impressions, items='path = "items.csv"').build()

    # The weights are 1/2 and then 1; the best order has them the other way round.
    assert project.column("decayed_ap")["r0"] == pytest.approx((0.5 / 1 + 1.5 / 2) / (1 / 1 + 1.5 / 2))
    assert project.table("runs")[0]["verified_requests"] < 3000
