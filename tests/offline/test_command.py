import json
import subprocess
import sys

import pytest
import sqlglot
from pytest import approx

import rankwh
from rankwh.offline.scoring import scoring_sql
from rankwh.package.measures import parse_measures


@pytest.fixture
def files(save):
    """Query 1 is found second, 2 is missing, 3 has nothing relevant, and 4 and 5 are unjudged."""
    run = "1 Q0 x 1 2 t\n1 Q0 a 2 1 t\n3 Q0 a 1 1 t\n4 Q0 a 1 1 t\n5 Q0 a 1 1 t\n"
    return save("qrels", "1 0 a 1\n2 0 a 1\n3 0 a 0\n"), save("bm25.txt", run)


def test_rows_keep_the_order_of_the_measures_and_notes_count_the_queries(files, command):
    done = command(*files, "-m", "MRR", "-m", "P_2", "-m", "rr", "--format", "json")
    assert json.loads(done.stdout) == [
        {"run": "bm25.txt", "measure": "rr", "value": 0.5 / 3, "queries": 3, "unjudged": approx(1 / 3)},
        {"run": "bm25.txt", "measure": "precision@2", "value": 0.5 / 3, "queries": 3, "unjudged": approx(1 / 3)},
    ]
    assert "with nothing relevant (scored 0): 1." in done.stderr
    assert "bm25.txt: queries missing (scored 0): 1; unjudged (left out): 2." in done.stderr


def test_per_query_lists_every_judged_query(files, command):
    lines = command(*files, "-m", "rr", "--per-query", "--format", "csv").stdout.splitlines()
    assert lines == ["run,query_id,measure,value", "bm25.txt,1,rr,0.5", "bm25.txt,2,rr,0.0", "bm25.txt,3,rr,0.0"]


def test_results_print_and_convert(files):
    rows = rankwh.evaluate(*reversed(files), "rr")
    assert "0.1667" in repr(rows)
    assert list(rows.to_pandas().columns) == ["run", "measure", "value", "queries", "unjudged"]


def test_one_run_loads_no_heavy_library(files):
    program = [sys.executable, "-X", "importtime", "-m", "rankwh", "eval", *files]
    imports = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    loaded = {line.split()[-1] for line in imports.splitlines()}
    assert "duckdb" in loaded
    assert not loaded & {"numpy", "scipy", "pydantic", "sqlglot", "pandas", "pyarrow"}


@pytest.mark.parametrize("dialect", ["postgres", "spark"])
def test_the_printed_sql_is_one_select_in_the_dialect(dialect):
    [select] = sqlglot.parse(scoring_sql(["ndcg@10", "bpref"], dialect, "score"), dialect)
    assert select.find(sqlglot.exp.Subquery).named_selects == ["query_id", "ndcg_at_10", "bpref"]


def test_other_tools_spellings_have_one_canonical_name():
    spellings = {
        "ndcg@10": ["nDCG@10", "ndcg_cut_10", "ndcg_cut.10", "ndcg_at_10", "NDCG10", "ndcg(gain=linear) @ 10"],
        "ap": ["map", "MAP", "average-precision", "ap(norm=r)"],
        "ap(norm=min,rel=2)@5": ["map_cut(rel=2.0, norm=MIN)_5"],
        "precision@10": ["P_10", "P.10", "p@10"],
        "precision": ["set_P"],
        "rr": ["recip_rank", "MRR"],
        "hit@5": ["success_5", "Success@5", "hit_rate@5"],
        "ndcg(gain=exp)@10": ["ndcg_burges@10"],
        "dcg(gain=exp)": ["dcg_burges"],
        "rprec": ["Rprec", "r-precision"],
    }
    for name, others in spellings.items():
        assert [measure.name for measure in parse_measures(others)] == [name]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("ndgc@10", "ndcg"), ("precison@5", "precision"), ("recal@5", "recall"), ("mapp", "map"), ("ncdg", "ndcg")],
)
def test_an_unknown_measure_suggests_the_nearest(typed, meant):
    with pytest.raises(rankwh.InputError, match=f"Did you mean '{meant}'"):
        parse_measures([typed])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("gm_map", r"'gm_map'\. The measures are"),
        ("rbp.80", r"is rbp\(p=0.8\) here"),
        ("rbp(p=80)", "below 1"),
        ("novelty@10", "needs a catalogue.*--items FILE"),
    ],
)
def test_another_tools_measure_is_not_taken_for_one_of_ours(typed, message):
    with pytest.raises(rankwh.InputError, match=message):
        parse_measures([typed])
