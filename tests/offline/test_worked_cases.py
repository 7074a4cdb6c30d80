import csv
import json
import math

import duckdb
import pytest
from pytest import approx

import rankwh
from rankwh.offline.scoring import scoring_sql
from rankwh.package.measures import parse_measures
from support.places import FIXTURES

CASES = [json.loads(line) for line in (FIXTURES / "scoring.jsonl").read_text().splitlines()]
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def write_tables(case, folder):
    headers = {"run": ["score"], "judgments": ["grade", *case.get("columns", [])]}
    for name, header in headers.items():
        with (folder / f"{name}.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows([["query_id", "item_id", *header], *case[name]])
    return folder / "run.csv", folder / "judgments.csv"


@each_case
def test_evaluate_gives_the_worked_value(case, tmp_path):
    rows = rankwh.evaluate(*write_tables(case, tmp_path), case["expected"])
    assert {row["measure"]: row["value"] for row in rows} == approx(case["expected"], abs=1e-12)


@each_case
def test_the_printed_sql_gives_the_worked_value(case, tmp_path):
    run, judgments = write_tables(case, tmp_path)
    with duckdb.connect() as database:
        for table, file in (("results", run), ("judgments", judgments)):
            database.execute(f"create table {table} as from read_csv('{file}', types = {{item_id: 'text'}})")
        means = ", ".join(f'avg("{measure.column}")' for measure in parse_measures(case["expected"]))
        [values] = database.execute(
            f"select {means} from ({scoring_sql(case['expected'], order_by='score')})"
        ).fetchall()
    assert list(values) == approx(list(case["expected"].values()), abs=1e-12)


def test_trec_evals_lists_of_cutoffs():
    rows = rankwh.evaluate({"q": ["a", "b"]}, {"q": {"b": 1}}, ["P.5,10", "ndcg_cut.1,5"])
    expected = {"precision@5": 1 / 5, "precision@10": 1 / 10, "ndcg@1": 0, "ndcg@5": 1 / math.log2(3)}
    assert {row["measure"]: row["value"] for row in rows} == approx(expected)


def test_a_query_without_any_judgment_is_left_out_and_counted():
    rows = rankwh.evaluate({"q": ["a"]}, {"q": {"a": 1}, "r": {}}, "ap")
    assert (rows[0]["value"], rows[0]["queries"]) == (1, 1)
    assert "Queries listed without any judgment (left out): 1." in rows.notes
