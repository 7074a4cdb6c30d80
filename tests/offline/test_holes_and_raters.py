"""A result that knows about unjudged items and raters; `rankwh agreement`; weights; runs of chunks."""

import json
import random

import numpy as np
import pandas
import pytest
from pytest import approx
from scipy import stats

import rankwh
from rankwh.reference import labels as reference
from support.deep_learning import BERT, BM25, TUNED, UNH, labels, nested, pooled_from, table, top_ten


def results(runs, judgments, measure="ndcg@10", **options):
    return [row["result"] for row in rankwh.evaluate(runs, judgments, measure, **options)[1:]]


def test_a_better_run_is_not_called_worse_for_its_holes():
    runs, grades = {name: top_ten(name) for name in (BM25, BERT)}, pooled_from(BM25)
    with pytest.raises(rankwh.CheckFailed, match=f"with {BM25} depends on unjudged: {BERT}") as failure:
        rankwh.evaluate(runs, nested(grades), "ndcg@10", fail_if_worse=True)
    old, new = failure.value.rows
    assert (new["difference"], new["result"]) == (approx(-0.31, abs=0.005), "depends on unjudged")
    assert (old["unjudged"], new["unjudged"]) == (0, approx(reference.unjudged_share(runs[BERT], grades, 10)))
    assert results([runs[BERT], runs[BM25]], nested(grades)) == ["depends on unjudged"]


def test_judgments_of_only_what_is_relevant_have_no_holes():
    relevant = {pair: grade for pair, grade in pooled_from(BM25).items() if grade}
    _, row = rankwh.evaluate([top_ten(BM25), top_ten(BERT)], nested(relevant), "ndcg@10")
    assert row["result"] == "worse" and "unjudged" not in row


def test_a_worse_run_does_not_pass_as_better_on_a_models_labels_for_its_holes():
    """The new run is an official one, led by up to two passages that GPT-4o finds relevant and NIST does not."""
    nist, gpt, old = labels("nist"), labels("gpt"), pooled_from(TUNED)
    overrated = sorted((pair for pair in gpt if pair not in old and nist[pair] == 0 and gpt[pair] >= 2), key=gpt.get)
    new = {q: [item for each, item in overrated if each == q][-2:] + items for q, items in top_ten(TUNED).items()}
    runs = [top_ten(TUNED), new]
    mixed = table(nist=old, gpt={pair: grade for pair, grade in gpt.items() if pair not in old})

    assert results(runs, nested(nist)) == ["worse"]
    assert results(runs, mixed.drop_columns("rater")) == ["better"]
    with pytest.raises(rankwh.CheckFailed, match="depends on the rater: run 2"):
        rankwh.evaluate(runs, mixed, "ndcg@10", fail_if_worse=True)


def test_an_official_run_that_is_truly_worse_does_not_pass_on_such_labels():
    old = pooled_from(BM25)
    mixed = table(nist=old, gpt={pair: grade for pair, grade in labels("gpt").items() if pair not in old})
    assert results([top_ten(BM25), top_ten(UNH)], mixed) == ["depends on the rater"]


def test_raters_who_share_pairs_and_agree_on_the_runs_give_a_result():
    assert results([top_ten(BM25), top_ten(BERT)], table(nist=pooled_from(BM25), gpt=labels("gpt"))) == ["better"]


QUERIES = [f"q{n:02}" for n in range(30)]


def alike(*grades):
    """The same grades of the items a, b, c… for every query."""
    return {(query, item): grade for query in QUERIES for item, grade in zip("abcd", grades, strict=False)}


def ranking(items, **others):
    return {query: list(others.get(query, items)) for query in QUERIES}


def test_holes_that_could_not_turn_the_result_leave_it():
    assert results([ranking("ab"), ranking("ba", q00="xa", q01="xa")], nested(alike(1, 0)), "rr") == ["worse"]


def test_holes_count_below_the_top_ten_as_far_as_a_run_is_judged():
    grades = {(query, item): int(item == "l") for query in QUERIES for item in "abcdefghijkl"}
    runs = [ranking("abcdefghijkl"), ranking("abcdefghijxy")]
    assert results(runs, nested(grades), "recall@12") == ["depends on unjudged"]


def test_a_margin_excuses_a_doubt_only_if_every_loss_is_within_it():
    # The new run gains 1/2 in RR as the grades stand, and nothing if x is relevant.
    runs, judgments = [ranking("xa"), ranking("ab")], nested(alike(1, 0))
    assert results(runs, judgments, "rr", fail_if_worse=True, margin=0.01) == ["depends on unjudged"]
    with pytest.raises(rankwh.CheckFailed):
        rankwh.evaluate(runs[::-1], judgments, "rr", fail_if_worse=True, margin=0.01)


def test_raters_who_disagree_on_the_runs_leave_it_open():
    assert results([ranking("ab"), ranking("ba")], table(ann=alike(2, 0), bob=alike(0, 2))) == ["depends on the rater"]


def test_a_second_rater_of_a_few_pairs_raises_no_doubt():
    runs = [ranking("bxca"), ranking("abcd")]
    assert results(runs, table(ann=alike(3, 0, 0, 0), bob={(query, "x"): 1 for query in QUERIES})) == ["better"]


def test_a_pair_has_the_mean_of_its_raters():
    raters = {"ann": {("q", "a"): 3, ("q", "b"): 1}, "bob": {("q", "a"): 0}, "cy": {("q", "a"): 2}}
    judgments = pandas.concat([table(**raters).to_pandas(), table(cy=raters["cy"]).to_pandas()])
    [row] = rankwh.evaluate({"q": ["a"]}, judgments, "dcg")
    assert row["value"] == approx(5 / 3) == reference.mean_grades(list(raters.values()))["q", "a"]


def test_kappa_equals_the_published_figures():
    [row] = rankwh.agreement(table(gpt=labels("gpt"), nist=labels("nist")))
    difference = np.mean([grade - labels("gpt")[pair] for pair, grade in labels("nist").items()])
    assert list(row.values())[:3] == ["gpt", "nist", 9260]
    assert list(row.values())[3:] == approx([0.362568, 0.595063, difference], abs=1e-6)


def test_kappa_equals_scikit_learns_and_the_references():
    from sklearn.metrics import cohen_kappa_score

    draw = random.Random(1)
    raters = {
        name: {("q", f"d{n}"): draw.choice([[0, 1, 4][n % 3], *scale]) for n in draw.sample(range(90), 60)}
        for name, scale in {"ann": [0, 4], "bob": [1], "cy": [2, 4]}.items()
    }
    rows = rankwh.agreement(table(**raters, dee={("other", "d1"): 1}))
    assert [(row["a"], row["b"]) for row in rows] == [("ann", "bob"), ("ann", "cy"), ("bob", "cy")]
    assert "No pair in common with any other rater: dee." in rows.notes[0]
    for row in rows:
        one, other = raters[row["a"]], raters[row["b"]]
        a, b = zip(*((one[pair], other[pair]) for pair in one.keys() & other.keys()), strict=True)
        theirs = [cohen_kappa_score(a, b), cohen_kappa_score(a, b, weights="quadratic")]
        assert [row["kappa"], row["weighted_kappa"]] == approx(theirs)
        assert [reference.kappa(a, b), reference.kappa(a, b, is_weighted=True)] == approx(theirs)


def test_each_file_is_a_rater_and_the_widest_disagreements_come_first():
    files = {"ann": {"q": {"a": 1, "b": 0, "c": 2}}, "bob": {"q": {"a": 2, "b": 2, "c": 2}}}
    assert [tuple(row.values()) for row in rankwh.agreement(files, disagreements=5)] == [
        ("q", "b", 0, 2, "ann: 0, bob: 2"),
        ("q", "a", 1, 2, "ann: 1, bob: 2"),
    ]


@pytest.mark.parametrize(
    ("raters", "message"),
    [
        ({"ann": alike(1, 0)}, "have one rater, ann"),
        ({"ann": alike(1), "bob": {("other", "a"): 1}}, "the raters ann, bob have no pair in common"),
        (
            {"ann": alike(0, 1, 2, 3), "bob": alike(1, 2, 3, 4)},
            "two scales: ann has grades from 0 to 3, and bob from 1",
        ),
        ({"ann": alike(0, 1, 2, 3), "bob": alike(0, 0.3, 0.7, 1)}, "two scales: bob has grades from 0 to 1"),
    ],
)
def test_raters_that_cannot_be_compared_are_named(raters, message):
    with pytest.raises(rankwh.InputError, match=message):
        rankwh.agreement(table(**raters))


def test_weights_give_a_mean_over_the_traffic():
    judgments = pandas.DataFrame({"query": [*"wxyz"], "item_id": "a", "grade": 1, "query_weight": [5, 3, 1, 1]})
    runs = [{"w": ["b", "a"], "x": ["b", "a"], "y": ["a"]}, {query: ["a"] for query in "wxyz"}]
    old, new = rankwh.evaluate(runs, judgments, "rr")
    assert (old["value"], new["difference"]) == approx((5 / 10, 5 / 10))
    # The differences are 1/2, 1/2, 0 and 1, and the weights count as 100 / 36 equal ones.
    mean, variance, freedom = reference.corrected_mean([0.5, 0.5, 0, 1], [np.nan] * 4, [5, 3, 1, 1])
    assert (variance, freedom) == approx(((1 / 4 + 1 / 4) / (100 - 36), 100 / 36 - 1))
    assert new["ci_high"] == approx(mean + stats.t.ppf(0.975, freedom) * variance**0.5)
    rows = rankwh.evaluate(runs[0], judgments.assign(kind=[*"aabb"], query_weight=[5, 3, 3, 1]), "rr", by="kind")
    assert [row["value"] for row in rows] == approx([1 / 2, 3 / 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,item_id,rater,grade\nq,a,ann,1\nq,a,ann,2\nq,a,bob,1\n", "and also 2 from rater 'ann'"),
        ("query,item_id,grade,query_weight\nq,a,1,5\nq,b,1,6\n", "has the query_weight 5, and also 6"),
        ("query,item_id,grade,query_weight\nq,a,1,5\nr,b,1,\n", "no query_weight above 0 to 1 of the queries"),
        ("query,item_id,grade,query_weight\nq,a,1,many\n", "line 2: the query_weight 'many' is not a number"),
        ("query,item_id,title,query_weight\nq,a,Rug,5\n", "a pool that is not yet labelled"),
    ],
)
def test_labels_that_would_mislead_are_refused(save, command, text, message):
    done = command(save("labels", text), save("run", json.dumps({"q": ["a"]})))
    assert done.exit_code == 2 and message in done.stderr


@pytest.mark.parametrize("order", ["score", "position"])
def test_chunks_collapse_to_their_documents(order):
    run = pandas.DataFrame(
        {"query_id": "q", "item_id": [*"xxaxaba"], "position": range(1, 8), "score": range(7, 0, -1)}
    )
    run, judgments = run[["query_id", "item_id", order]], {"q": {"a": 1, "b": 1}}
    kept, collapsed = (rankwh.evaluate(run, judgments, "ap", repeats=how) for how in ("keep", "collapse"))
    assert (kept[0]["value"], collapsed[0]["value"]) == approx(((1 / 3 + 2 / 6) / 2, (1 / 2 + 2 / 3) / 2))
    assert "repeat an item of their list, and earn nothing: 4." in kept.notes[-1]
    assert not any("repeat" in note for note in collapsed.notes)
