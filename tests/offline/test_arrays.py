"""Matrices of ids, sparse judgments, and scikit-learn's pair of arrays."""

from math import log2

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

import rankwh
from rankwh import evaluate_scores

# User 0 has grade 2 at position 2; user 1 has one of two items first; user 2 has no judgments.
TOP = np.array([[3, 1, 0], [2, -1, -1], [0, 1, 2]])
TRUTH = sparse.csr_array(np.array([[0, 2, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0]]))


def values(rows):
    return [row["value"] for row in rows]


def test_a_matrix_of_ids_meets_a_sparse_matrix_row_by_row():
    runs = {
        "ints": TOP,
        "floats": np.where(TOP < 0, np.nan, TOP),
        "padded": np.where(TOP < 0, -100, TOP),
        "lists": [[3, 1, 0], [2], []],
    }
    rows = rankwh.evaluate(runs, TRUTH.tocoo(), ["dcg", "precision"])
    assert values(rows) == approx([(2 / log2(3) + 1) / 2, (1 / 3 + 1) / 2] * 4)
    assert "Queries listed without any judgment (left out): 1." in rows.notes


def test_a_matrix_of_text_meets_lists():
    assert values(rankwh.evaluate(np.array([["a", "b"], ["c", None]]), [["b"], {"c"}], "rr")) == [(1 / 2 + 1) / 2]


def test_flat_arrays_take_their_queries_from_groups():
    grades, groups = ["I", "E", None, "E", "I"], ["x", "y", "x", "x", "y"]
    models = {"old": [3, 1, 2, 1, 2], "new": [1, 2, 2, 3, 1]}
    rows = evaluate_scores(grades, models, "rr", groups, grades={"E": 1, "I": 0}, per_query=True)
    assert [(row["run"], row["query_id"], row["value"]) for row in rows] == [
        ("old", "x", 1 / 3),
        ("old", "y", 1 / 2),
        ("new", "x", 1),
        ("new", "y", 1),
    ]


def test_one_flat_list_is_one_query():
    assert values(evaluate_scores([3, 0, 0], [0.9, 0.5, 0.1], "ndcg")) == [1]


@pytest.mark.parametrize(
    ("grades", "scores"),
    [
        ([[1, 0, -100], [1, -100, -100]], [[0.2, 0.1, 0.9], [0.1, 0.8, 0.9]]),
        ([[1, 0, np.nan], [1, np.nan, np.nan]], [[0.2, 0.1, np.nan], [0.1, np.nan, np.nan]]),
        (np.ma.masked_equal([[1, 0, 9], [1, 9, 9]], 9), [[0.2, 0.1, 0.9], [0.1, 0.8, 0.9]]),
    ],
)
def test_padding_is_not_ranked(grades, scores):
    assert values(evaluate_scores(grades, scores, ["rr", "precision"])) == [1, (1 / 2 + 1) / 2]


def test_a_grade_of_minus_one_is_ranked():
    assert values(evaluate_scores([[1, -1], [1, -1]], [[0.1, 0.2], [0.2, 0.1]], "rr")) == [(1 / 2 + 1) / 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rankwh.evaluate(TOP[:2], TRUTH), "has 2 rows, but the judgments argument 3"),
        (lambda: rankwh.evaluate(TOP / 7, TRUTH), "holds scores, not item ids"),
        (lambda: rankwh.evaluate(TOP, TRUTH.toarray()), "could hold grades or item ids"),
        (lambda: rankwh.evaluate(TRUTH, TRUTH), "Are the arguments swapped"),
        (lambda: evaluate_scores([0.9, 0.5, 0.1], [3, 0, 0]), "Are they swapped"),
        (lambda: evaluate_scores([[1, 0], [1, -1]], [[1, 2], [3, 4]]), "could be padding or a grade"),
        (lambda: evaluate_scores([1, 0], [1, 2, 3]), r"shape \(2,\), but y_score \(3,\)"),
        (lambda: evaluate_scores([1, 0, 1], [1, 2, 3], groups=[2, 1]), "LightGBM"),
        (lambda: evaluate_scores([[1, 0], [1]], [[1, 2], [3]]), "give flat arrays and groups"),
        (lambda: evaluate_scores([1, 0], [1, np.nan]), "y_score, query '0': the score is missing or NaN"),
    ],
)
def test_arrays_that_would_be_misread_are_refused(call, message):
    with pytest.raises(rankwh.InputError, match=message):
        call()
