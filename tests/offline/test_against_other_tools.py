"""Figures that other tools gave for one simulated set of users, and the catalogue measures."""

import random
from math import log2

import numpy as np
import pandas
import pytest
from pytest import approx

import rankwh
from rankwh import evaluate_scores, reference


def world():
    """Grades and untied scores of 12 items for 30 users, each item's category, and interactions to train on."""
    draw = random.Random(5)
    grades = [[1, 0, *(int(draw.random() ** 3 * 4) for _ in range(10))] for _ in range(30)]
    scores = [[grade / 4 + draw.random() + item / 9 for item, grade in enumerate(row)] for row in grades]
    train = [(user, item) for user in range(50) for item in range(15) if draw.random() < 1 / (item + 1)]
    return grades, scores, [item % 4 for item in range(15)], train


GRADES, SCORES, CATEGORIES, TRAIN = world()


def by_measure(rows):
    return {row["measure"]: row["value"] for row in rows}


def test_equals_scikit_learn():
    """From 1.7.2: ndcg_score, and the mean of each row's roc_auc_score."""
    theirs = {"ndcg": 0.8089154349977211, "ndcg@5": 0.6678930762653293, "auc": 0.6517768959435627}
    assert by_measure(evaluate_scores(GRADES, SCORES, theirs)) == approx(theirs, abs=1e-12)


def test_equals_ir_measures():
    """From 0.4.3: ERR@10, which gdeval rounds to five decimals, and RBP with `rel`."""
    theirs = {"err@10": 0.35454866666666657, "rbp": 0.46533482045439994, "rbp(p=0.5,rel=2)": 0.4708658854166667}
    assert by_measure(evaluate_scores(GRADES, SCORES, theirs)) == approx(theirs, abs=5e-6)


def test_the_catalogue_measures_and_their_references_equal_rectools():
    """From 0.19.0: CatalogCoverage, normalised; MeanInvUserFreq; and IntraListDiversity by Hamming's distance."""
    theirs = {"coverage@2": 0.6, "novelty@5": 2.9352904634700603, "diversity@5": 0.84}
    train = pandas.DataFrame(TRAIN, columns=["user_id", "item_id"])
    train["genre"] = np.take(CATEGORIES, train["item_id"])
    top = np.argsort(-np.array(SCORES), axis=1)
    shares = np.bincount(train["item_id"]) / train["user_id"].nunique()

    assert by_measure(evaluate_scores(GRADES, SCORES, theirs, items=train)) == approx(theirs)
    assert [
        reference.coverage(top.tolist(), range(15), 2),
        np.mean([reference.novelty(shares[items], 5) for items in top]),
        np.mean([reference.diversity(np.take(CATEGORIES, items).tolist(), 5) for items in top]),
    ] == approx(list(theirs.values()))


RUN = {"q": ["a", "b", "c", "new"], "r": ["a"]}
JUDGMENTS = pandas.DataFrame({"qid": ["q", "r"], "docno": ["b", "b"], "app": ["ios", "web"]})
ITEMS = "item_id,popularity,brand\na,8,x\nb,4,x\nc,0,y\nd,4,\n"


def test_a_catalogue_with_counts_by_segment(save):
    measures = ["rr", "coverage", "novelty", "diversity"]
    options = {"items": save("items.csv", ITEMS), "columns": {"category": "brand"}, "by": "app"}
    rows = rankwh.evaluate([RUN, {"q": ["d"]}], JUDGMENTS, measures, **options)

    # The items that nobody had count as had once in 16.
    assert [row["value"] for row in rows[:8]] == approx(
        [1 / 2, 3 / 4, (1 + 2 + 2 * log2(16)) / 4, 2 / 3, 0, 1 / 4, 1, 0]
    )
    assert [(row["difference"], row["p_value"]) for row in rows if row["measure"] == "coverage"][2:] == [
        (-2 / 4, None),
        (-1 / 4, None),
    ]
    assert "run 1: items that the catalogue lacks: 1 of 4, such as 'new'." in rows.notes


@pytest.mark.parametrize(
    ("items", "measure", "message"),
    [
        (ITEMS, "diversity", "--column category=NAME"),
        ("item_id,category\na,\n", "diversity", "has a category"),
        ("item_id\na\n", "novelty", "--column popularity=NAME"),
        (ITEMS + "a,9,x\n", "novelty", "gives item 'a' the popularity"),
        (ITEMS + "e,-1,x\n", "novelty", "below 0"),
        ("item_id\nA\n", "coverage", "no item of the run argument is in the catalogue"),
        (ITEMS, "rr", "no measure reads the catalogue"),
    ],
)
def test_a_catalogue_that_cannot_serve_is_refused(save, items, measure, message):
    with pytest.raises(rankwh.InputError, match=message):
        rankwh.evaluate(RUN, {"q": ["a"]}, measure, items=save("items.csv", items))


def test_a_catalogue_may_be_a_range_of_ids():
    assert rankwh.evaluate(np.array([[0, 1], [1, 2]]), [[0], [0]], "coverage", items=range(10))[0]["value"] == 3 / 10
