"""The gate, and the views that say why a run changed."""

import json
from math import log2

import numpy as np
import pandas
import pytest
from pytest import approx
from scipy import stats

import rankwh

QUERIES = [f"q{n:02}" for n in range(40)]
JUDGMENTS = pandas.DataFrame({"query_id": QUERIES, "item_id": "it", "grade": 1, "market": ["de", "fr"] * 20})


def finding_it_at(positions):
    return {query: [*(f"x{n}" for n in range(1, at)), "it"] for query, at in zip(QUERIES, positions, strict=False)}


# The new run is a place worse on 16 of the French queries, which costs 0.2 in RR, and the same elsewhere.
OLD, NEW = finding_it_at([1] * 40), finding_it_at([1, 2] * 16 + [1] * 8)


@pytest.fixture
def files(save):
    return save("j.csv", JUDGMENTS.to_csv()), save("old", json.dumps(OLD)), save("new", json.dumps(NEW))


def test_a_worse_run_fails_after_its_table_is_printed(files, command):
    done = command(*files, "-m", "rr", "--fail-if-worse", "--format", "markdown")
    assert done.exit_code == 1
    assert "| new | rr | 0.8000 | 40 | -0.2000 |" in done.stdout and "- The gate fails." in done.stdout
    assert "error: a run is significantly worse than old: new on rr (-0.2000)." in done.stderr


@pytest.mark.parametrize(("order", "margin", "code"), [((0, 2, 1), 0, 0), ((0, 1, 2), 0.21, 0), ((0, 1, 2), 0.19, 1)])
def test_a_gain_passes_and_so_does_a_loss_within_the_margin(files, command, order, margin, code):
    done = command(*(files[n] for n in order), "-m", "rr", "--fail-if-worse", "--margin", margin)
    assert done.exit_code == code


def test_a_loss_that_could_be_chance_passes_and_is_named():
    rows = rankwh.evaluate([OLD, finding_it_at([2] + [1] * 39)], JUDGMENTS, "rr", fail_if_worse=True)
    assert rows.notes[-1].endswith("cannot tell that from chance: run 2 on rr (-0.0125).")


def test_the_gate_holds_under_another_view():
    with pytest.raises(rankwh.CheckFailed, match="run 2 on rr in fr") as failure:
        rankwh.evaluate([OLD, NEW], JUDGMENTS, "rr", fail_if_worse=True, changes=2, by="market")
    assert [(row["segment"], row["query_id"]) for row in failure.value.rows] == [("fr", "q01"), ("fr", "q03")]


def test_segments_too_small_to_show_a_loss_do_not_hide_it():
    with pytest.raises(rankwh.CheckFailed, match=r"run 2 on rr \(-0.2000\)"):
        rankwh.evaluate([OLD, NEW], JUDGMENTS, "rr", fail_if_worse=True, by="query_id")


def test_segments_have_their_own_means_and_tests():
    rows = rankwh.evaluate({"old": OLD, "new": NEW}, JUDGMENTS, "rr", by="Market")
    assert [(row["run"], row["segment"], row["value"], row["queries"]) for row in rows] == [
        ("old", "de", 1, 20),
        ("old", "fr", 1, 20),
        ("new", "de", 1, 20),
        ("new", "fr", approx(0.6), 20),
    ]
    p_value = stats.ttest_1samp(np.repeat([-0.5, 0], [16, 4]), 0).pvalue
    assert (rows[2]["p_value"], rows[3]["p_adjusted"]) == (1, approx(2 * p_value))


def test_segments_may_come_from_the_run_but_must_describe_queries():
    run = pandas.DataFrame(
        {"qid": [1, 1, 2], "docno": ["a", "b", "b"], "rank": [1, 2, 1], "app": ["ios", "ios", "web"]}
    )
    judgments = {1: ["b"], 2: ["b"], 3: ["b"]}
    rows = rankwh.evaluate(run, judgments, "rr", by="app")
    assert {row["segment"]: row["value"] for row in rows} == {"(none)": 0, "ios": 1 / 2, "web": 1}
    with pytest.raises(rankwh.InputError, match="one value for each query"):
        rankwh.evaluate(run, judgments, "rr", by="docno")


def test_changes_are_the_largest_moves_either_way():
    rows = rankwh.evaluate(
        [finding_it_at([1, 4, 2, 2]), finding_it_at([2, 1, 2, 3])], JUDGMENTS, ["rr", "ap"], changes=2
    )
    assert [tuple(row.values()) for row in rows] == [
        ("run 2", "q01", "rr", 1 / 4, 1, 3 / 4),
        ("run 2", "q00", "rr", 1, 1 / 2, -1 / 2),
    ]


def test_explain_shows_the_cutoff_and_the_relevant_items_below_it():
    runs = {"old": {"it's": {"a": 4, "x": 3, "y": 2, "b": 1}}, "new": {"it's": ["b", "c"]}}
    rows = rankwh.evaluate(runs, {"it's": {"a": 1, "b": 2, "c": 0}}, "dcg@2", explain="it's")
    assert [tuple(row.values()) for row in rows] == [
        (1, "a", 1, "b", 2, "b", 2),
        (2, "x", None, "c", 0, "a", 1),
        (4, "b", 2, None, None, None, None),
    ]
    assert rows.notes[:2] == ["old: dcg@2 1.0000.", "new: dcg@2 2.0000."]


def test_unjudged_items_come_in_the_order_of_their_discounts_over_the_runs():
    runs = [{"q": ["x", "y", "a", "deep"], "other": ["x"]}, {"q": {"a": 3, "y": 2, "z": 1}}]
    rows = rankwh.evaluate(runs, {"q": {"a": 0, "b": 1}}, "ndcg@3", unjudged=5)
    assert [tuple(row.values()) for row in rows] == [
        ("q", "y", 2, 2, approx(2 / log2(3))),
        ("q", "x", 1, 1, 1),
        ("q", "z", 1, 3, 1 / 2),
    ]
