import json
import os
import subprocess
import sys
from math import log2

import duckdb
import pytest
import sqlglot
from click.testing import CliRunner
from pytest import approx

import rankwh
from rankwh.cli import main
from rankwh.package.rendering import DIALECTS
from support.places import FIXTURES
from support.project import DAY, Project, shown


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop")).shop()
    project.build(DAY, "2023-07-16")
    return project


def test_metrics_ends_with_a_table_by_model(project):
    lines = [line.split() for line in project.shop().run("metrics", "--date", DAY).stdout.splitlines()]
    assert ["metric", "v1", "v2"] in lines
    assert ["revenue", f"{(199 + 80) / 3:.4f}", f"{9 / 3:.4f}"] in lines


def test_json_is_one_flat_array_at_full_precision(shop):
    result = shop.run(
        "query", "select dt, 1 / 3 as third, 0 / 0 as nan, 1.5 as exact from runs limit 1", "--format", "json"
    )
    [row] = json.loads(result.stdout)
    assert row | {"dt": row["dt"][:7]} == {"dt": "2023-07", "third": 1 / 3, "nan": None, "exact": 1.5}


def test_text_stays_text_in_spreadsheets_and_terminals(shop):
    sql = "select '=1+1' as formula, -1 as number, '[red]' || chr(27) || '[2J' as markup"
    assert shop.run("query", sql, "--format", "csv").stdout.splitlines()[1].startswith("'=1+1,-1,")
    assert "[red]\\x1b[2J" in shop.run("query", sql).stdout


@pytest.mark.parametrize(
    "sql",
    [
        "drop view daily_metrics",
        "select 1; select 2",
        "copy daily_metrics to 'copy.csv'",
        "attach 'other.duckdb'",
        "with gone as (delete from runs returning *) select * from gone",
        "select * into copied from runs",
        "set threads = 1",
    ],
)
def test_query_only_reads(shop, sql):
    result = shop.run("query", sql)
    assert result.exit_code == 2
    assert "one SELECT" in result.stderr or "exactly one" in result.stderr


def test_a_failing_query_names_the_tables(shop):
    result = shop.run("query", "select * from daily_metric;")
    assert result.exit_code == 2 and "daily_metrics" in result.stderr


def test_explain_shows_each_rank_and_the_result(shop):
    rows = rankwh.explain(DAY, "graded", config=shop.config)
    assert [(row["item_id"], row["grade"], row["ideal_position"]) for row in rows] == [
        ("earbuds", 1, 3),
        ("speaker", 0, None),
        ("headset", 3, 1),
        ("cable", 2, 2),
    ]
    assert [row["discount"] for row in rows] == approx([1, 1 / log2(3), 1 / 2, 1 / log2(5)])
    assert rows[2]["signals"] == "click, 10 s, favorite, purchase, revenue 199.00"
    assert f"ndcg@10 = {1 + 3 / 2 + 2 / log2(5):.4f} / {3 + 2 / log2(3) + 1 / 2:.4f} = 0.7059" in rows.notes


def test_explain_marks_repeats_and_credits_as_the_build_does(shop):
    assert rankwh.explain(DAY, "repeats", config=shop.config)[2]["signals"] == "repeat"
    assert rankwh.explain("2023-07-16", "shown-later", config=shop.config)[0]["grade"] == 0


@pytest.mark.parametrize(
    ("request_id", "advice"), [("shown-later", "It is on 2023-07-16"), ("x' or '1'='1", "Check the id")]
)
def test_explain_says_where_a_request_is_not(shop, request_id, advice):
    result = shop.run("explain", "--date", DAY, request_id)
    assert result.exit_code == 2 and advice in result.stderr


def test_the_printed_sql_runs_when_pasted(shop):
    with duckdb.connect() as connection:
        for name in ("impressions", "events"):
            connection.execute(f"create view source_{name} as from '{FIXTURES}/shop/{name}.csv'")
        connection.execute(shop.run("sql", "--date", DAY).stdout)
        ndcg = connection.execute("select ndcg from recommendation_metrics where request_id = 'bounce'").fetchall()
    assert ndcg == [(approx(1 / log2(3)),)]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_sql_parses_in_each_dialect(shop, dialect):
    statements = sqlglot.parse(rankwh.sql(dialect=dialect, config=shop.config), dialect)
    assert len(statements) > 20 and all(isinstance(each, sqlglot.exp.Create) for each in statements)


def test_sql_needs_no_settings_and_suggests_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "row_number()" in CliRunner().invoke(main, ["sql", "recommendation_metrics"]).stdout
    assert "Did you mean 'daily_metrics'?" in CliRunner().invoke(main, ["sql", "daily_metric"]).stderr


def test_output_is_utf8_in_any_locale(shop):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "rankwh", "query", f"select chr({ord('书')}) as request_id"]
    assert "书" in subprocess.check_output(command, cwd=shop.folder, env=os.environ | locale).decode()


def test_quotes_and_sql_in_paths_ids_and_segments_stay_text(tmp_path):
    nasty = 'x\'); drop table runs; -- "{{ 7*7 }}"\n\n\n\n \\'
    project = Project(tmp_path / 'it\'s [a] "model=x" {date} *?' / "dt=2000-01-01")
    rows = shown(nasty, [nasty], model=nasty, user_id=nasty, order=nasty, click=1)
    project.logs(rows, settings='dimensions = ["order"]').build()

    with duckdb.connect(project.warehouse / "rankwh.duckdb", read_only=True) as client:
        published = client.execute('select dt::text, request_id, model, "order" from recommendation_metrics').fetchall()
    assert published == [(DAY, nasty, nasty, nasty)]
    assert rankwh.explain(DAY, nasty, config=project.config)[0]["item_id"] == nasty
