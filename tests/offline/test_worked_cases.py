import math

import duckdb
import pyarrow
import pytest
from pytest import approx

import rankwh
from rankwh.package.rendering import Package
from support.evaluations import CASES, MEASURES, assert_case, case_tables

each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def by_query(rows):
    """As a dict of queries or, if that would lose a repeated row or a column, as a table."""
    queries = {}
    for row in rows:
        queries.setdefault(row["query_id"], {})[row["item_id"]] = row.get("score", row.get("grade"))
    is_whole = sum(map(len, queries.values())) == len(rows) and len(rows[0]) == 4
    return queries if is_whole else pyarrow.Table.from_pylist(rows)


@each_case
def test_evaluate_gives_the_worked_value(case):
    run, judgments = ([row for row in rows if row["name"] == case["name"]] for rows in case_tables().values())
    rows = rankwh.evaluate(by_query(run), by_query(judgments), case["expected"])
    assert {row["measure"]: row["value"] for row in rows} == approx(case["expected"], abs=1e-12)


@pytest.fixture(scope="module")
def by_the_macro():
    with duckdb.connect() as database:
        for table, rows in case_tables().items():
            columns = dict.fromkeys(name for row in rows for name in row)
            texts = {name: [None if row.get(name) is None else str(row[name]) for row in rows] for name in columns}
            database.register(table, pyarrow.table(texts))
        options = {"ts": "cast(ts as timestamp)", "score": "score", "group_by": ["name"]}
        sql = Package().macros.evaluate("case_runs", "case_judgments", MEASURES, **options)
        return database.sql(str(sql)).to_arrow_table().to_pylist()


@each_case
def test_the_macro_gives_the_worked_value(case, by_the_macro):
    assert_case(by_the_macro, case)


def test_trec_evals_lists_of_cutoffs():
    rows = rankwh.evaluate({"q": ["a", "b"]}, {"q": {"b": 1}}, ["P.5,10", "ndcg_cut.1,5"])
    expected = {"precision@5": 1 / 5, "precision@10": 1 / 10, "ndcg@1": 0, "ndcg@5": 1 / math.log2(3)}
    assert {row["measure"]: row["value"] for row in rows} == approx(expected)


def test_a_query_without_any_judgment_is_left_out_and_counted():
    rows = rankwh.evaluate({"q": ["a"]}, {"q": {"a": 1}, "r": {}}, "ap")
    assert (rows[0]["value"], rows[0]["queries"]) == (1, 1)
    assert "Queries listed without any judgment (left out): 1." in rows.notes
