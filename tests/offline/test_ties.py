"""Where the order of equal scores decides a figure, its range is that of every possible order."""

import itertools
import re

import pytest
from pytest import approx

import rankwh
from rankwh import reference

GRADES = {"a": 2, "b": 0, "c": 1, "e": 3, "f": 1}
SCORES = {"a": 5, "b": 5, "c": 5, "d": 2, "e": 2, "f": 1}
BY_DEFINITION = {
    "ndcg@2": lambda shown: reference.ndcg(shown, k=2),
    "ap": reference.ap,
    "auc": reference.auc,
}


@pytest.mark.parametrize("measure", BY_DEFINITION)
def test_the_range_spans_every_order_of_the_ties(measure):
    orders = (sorted(items, key=SCORES.get, reverse=True) for items in itertools.permutations(SCORES))
    values = [BY_DEFINITION[measure]([GRADES.get(item) for item in order]) for order in orders]

    rows = rankwh.evaluate({"q": SCORES, "r": {"a": 2, "b": 1}}, {"q": GRADES, "r": {"a": 1}}, measure)

    ends = re.search(r"from (\S+) to (\S+)\.$", rows.notes[-1]).groups()
    assert list(map(float, ends)) == approx([(min(values) + 1) / 2, (max(values) + 1) / 2], abs=5e-5)


def test_a_constant_scorer_is_not_perfect_in_silence(save, command):
    done = command(save("qrels", "1 0 z 1\n"), save("run", "1 Q0 a 1 0 t\n1 Q0 z 2 0 t\n"), "-m", "rr")
    assert "1.0000" in done.stdout and "Other orders give rr from 0.5000 to 1.0000." in done.stdout
    assert "warning: the order of equal scores, in 1 list, decides much" in done.stderr


def test_ties_between_equals_and_an_items_own_repeat_decide_nothing(save):
    run = save("run", "1 Q0 a 1 5 t\n1 Q0 b 2 5 t\n2 Q0 a 1 3 t\n2 Q0 a 1 3 t\n")
    assert not [note for note in rankwh.evaluate(run, {1: ["a", "b"], 2: ["a"]}, "ndcg").notes if "tied" in note]
