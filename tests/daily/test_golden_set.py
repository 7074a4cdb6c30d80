"""Judgments and behaviour, side by side in one warehouse."""

import math

import pytest
from pytest import approx

import rankwh
from rankwh.alerting.watchlist import Watchlist
from rankwh.selection.selection import Selection
from support.project import event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")
MEASURES = 'measures = ["ndcg(grades=behaviour)@10", "auc", "auc(grades=behaviour)"]'
GOLDEN = [{"query": "lamp", "item_id": "a", "grade": 3}, {"query": "lamp", "item_id": "b", "grade": 0}]
LISTS = [*shown("judged", "abc", query="lamp"), *shown("unjudged", "xy", query="rug")]


def test_each_measure_reads_its_own_grades(project):
    project.write("golden.csv", GOLDEN)
    clicks = [event("click", "b", "judged"), event("click", "x", "unjudged")]
    project.logs(LISTS, clicks, MEASURES, judgments='path = "golden.csv"').build()
    assert project.column("ndcg") == {"judged": 1, "unjudged": None}
    assert project.column("ndcg_grades_behaviour_at_10") == {"judged": approx(1 / math.log2(3)), "unjudged": 1}
    assert project.column("[auc, auc_grades_behaviour]") == {"judged": [1, 0.5], "unjudged": [None, 1]}
    watched = Watchlist(Selection.open(project.config), is_calibrated=True).names
    assert {"ndcg@10", "ndcg(grades=behaviour)@10"} <= set(watched)


def test_behaviour_is_unknown_where_none_is_logged(project):
    project.write("golden.csv", GOLDEN)
    project.logs(LISTS, settings=MEASURES, judgments='path = "golden.csv"').build()
    assert project.column("ndcg_grades_behaviour_at_10") == {"judged": None, "unjudged": None}


def test_a_run_has_no_behaviour():
    with pytest.raises(rankwh.InputError, match="Only the daily tables have behaviour"):
        rankwh.evaluate({"q": {"a": 1.0}}, {"q": {"a": 1}}, ["ndcg(grades=behaviour)@10"])
