"""`--model-labels`: GPT-4o's labels of TREC Deep Learning 2019, corrected by some of NIST's."""

from functools import cache, partial

import numpy as np
import pandas
import pytest
from pytest import approx
from scipy import stats

import rankwh
from rankwh.reference import ndcg, precision
from rankwh.reference.labels import corrected_mean, filled, scaled_up
from support.deep_learning import BERT, BM25, RUNS, labels, nested, pooled_from, table, top_ten

MEASURES = {
    "ndcg@10": lambda shown, judged: ndcg(shown, judged, 10),
    "precision@10": lambda shown, judged: precision(shown, 10),
}


@cache
def queries():
    return sorted(top_ten(BM25))


def by_query(run, grades, measure="ndcg@10"):
    """The reference's value for each query, or NaN if it has no labels."""
    judged = nested(grades)
    return np.array(
        [
            MEASURES[measure]([judged[q].get(item) for item in top_ten(run)[q]], [*judged[q].values()])
            if q in judged
            else np.nan
            for q in queries()
        ]
    )


def only(grades, chosen):
    return {pair: grade for pair, grade in grades.items() if pair[0] in chosen}


def interval(mean, variance, freedom):
    return mean + np.array([-1, 1]) * stats.t.ppf(0.975, freedom) * np.sqrt(variance)


def evaluate(people, model, measures="ndcg@10", runs=(BM25, BERT), **options):
    runs = {name: top_ten(name) for name in runs}
    return rankwh.evaluate(runs, nested(people), measures, model_labels=nested(model), **options)


@cache
def with_twenty():
    return evaluate(only(labels("nist"), queries()[::2][:20]), labels("gpt"))


def test_values_and_differences_equal_the_references():
    people = only(labels("nist"), queries()[::2][:20])
    y, f = ([by_query(run, grades) for run in (BM25, BERT)] for grades in (people, labels("gpt")))
    old, new = rows = with_twenty()
    assert [old["value_low"], old["value_high"]] == approx(interval(*corrected_mean(y[0], f[0])))
    difference = corrected_mean(y[1] - y[0], f[1] - f[0])
    assert [new["ci_low"], new["ci_high"]] == approx(interval(*difference))
    assert (new["difference"], new["queries"], new["result"]) == (approx(difference[0]), 43, "better")
    worth = np.nanvar(y[1] - y[0], ddof=1) / difference[1]
    assert f"worth about {round((worth - 20) * len(people) / 20):,} of people's labels" in rows.notes[-1]


@pytest.mark.engines  # ppi_py loads numba and statsmodels, which takes seconds.
def test_the_estimate_equals_ppi_pys_at_weight_one():
    from ppi_py import ppi_mean_pointestimate

    for row in with_twenty():
        y, f = by_query(row["run"], labels("nist")), by_query(row["run"], labels("gpt"))
        assert row["value"] == approx(ppi_mean_pointestimate(y[::2][:20], f[::2][:20], f, lam=1).item())


def test_the_intervals_cover_nists_figure_and_are_narrower_than_peoples_alone():
    """The first test holds the command to the reference, which is quick enough for many draws."""
    y, f = (np.array([by_query(run, labels(rater)) for run in RUNS]) for rater in ("nist", "gpt"))
    random = np.random.default_rng(0)
    for kind, truths, models in [("values", y, f), ("differences", y[1:] - y[0], f[1:] - f[0])]:
        found = []
        for truth, model in zip(truths, models, strict=True):
            samples = [random.permutation(43) < 20 for _ in range(200)]
            means, variances, _ = np.transpose([corrected_mean(np.where(s, truth, np.nan), model) for s in samples])
            margins = stats.t.ppf(0.975, 19) * np.sqrt([variances, [truth[s].var(ddof=1) / 20 for s in samples]])
            found.append([np.mean(abs(means - truth.mean()) <= margins[0]), *2 * margins.mean(axis=1)])
        covered, width, alone = np.transpose(found)
        print(f"{kind}: {covered.mean():.1%} covered, {width.mean():.3f} wide; people alone {alone.mean():.3f}")
        assert covered.min() >= 0.92 and (width < alone).all()


def test_holes_get_peoples_grades_for_what_the_model_said():
    people, gpt = pooled_from(BM25), labels("gpt")
    rows = evaluate(people, gpt, list(MEASURES))
    expected = [
        by_query(run, filled(people, gpt, by_lot=measure != "ndcg@10"), measure).mean()
        for run in (BM25, BERT)
        for measure in MEASURES
    ]
    assert [row["value"] for row in rows] == approx(expected)
    for row in rows[2:]:
        truth = np.diff([by_query(run, labels("nist"), row["measure"]).mean() for run in (BM25, BERT)])
        assert row["result"] == "better" and row["ci_low"] < truth < row["ci_high"]


def keyword_world():
    """Simulated. The model overrates items with the query's words, and the second, worse run seeks them."""
    random, shape = np.random.default_rng(1), (200, 20)
    truth, has_words = random.choice(4, shape, p=[0.5, 0.25, 0.15, 0.1]), random.random(shape) < 0.3
    model = np.clip(truth + has_words + random.choice([-1, 0, 1], shape, p=[0.15, 0.7, 0.15]), 0, 3)
    orders = [np.argsort(-(truth + random.normal(0, 1.2, shape) + liking * has_words)) for liking in (0, 2)]
    runs = [{f"q{q}": [f"d{item}" for item in items[:5]] for q, items in enumerate(order)} for order in orders]
    grades = [
        {(f"q{q}", f"d{item}"): int(grade) for (q, item), grade in np.ndenumerate(each)} for each in (truth, model)
    ]
    return runs, *grades


def scored(run, grades):
    judged = nested(grades)
    return {query: ndcg([own.get(item) for item in run[query]], [*own.values()], 5) for query, own in judged.items()}


@pytest.mark.parametrize("raters", [["ann"], ["ann", "bob"]])
def test_a_few_random_pairs_of_each_query_correct_the_model(raters):
    runs, truth, model = keyword_world()
    random = np.random.default_rng(2)
    people = {pair: truth[pair] for q in runs[0] for pair in ((q, f"d{n}") for n in random.permutation(20)[:4])}
    judgments = table(**dict.fromkeys(raters, people))
    old, new = rankwh.evaluate(runs, judgments, "ndcg@5", model_labels=nested(model))

    true, by_model = ([np.mean([*scored(run, grades).values()]) for run in runs] for grades in (truth, model))
    assert by_model[1] > by_model[0] and new["result"] == "worse"
    assert old["value_low"] < true[0] < old["value_high"] and new["ci_low"] < true[1] - true[0] < new["ci_high"]
    values = [[*scaled_up(people, model, partial(scored, run)).values()] for run in runs]
    expected = stats.ttest_rel(values[1], values[0]).confidence_interval()
    assert [old["value"], new["ci_low"], new["ci_high"]] == approx([np.mean(values[0]), *expected])


def test_a_few_pairs_that_were_not_drawn_at_random_give_no_verdict_whatever_the_margin():
    runs, truth, model = keyword_world()
    people = nested({(query, item): truth[query, item] for query, items in runs[0].items() for item in items[:2]})
    with pytest.raises(rankwh.CheckFailed, match="depends on the rater") as failure:
        rankwh.evaluate(runs, people, "ndcg@5", model_labels=nested(model), fail_if_worse=True, margin=0.5)
    assert [(row["value_low"], row["ci_low"]) for row in failure.value.rows] == [(None, None)] * 2


def test_weights_and_queries_that_only_people_labelled():
    people, model = only(labels("nist"), queries()[:20]), only(labels("gpt"), queries()[5:])
    weights = {query: 1 + nth % 4 for nth, query in enumerate(queries())}
    frames = [table(any=grades).to_pandas() for grades in (people, model)]
    ours, theirs = (frame.assign(query_weight=frame["query_id"].map(weights)) for frame in frames)
    [row] = rankwh.evaluate(top_ten(BM25), ours, "ndcg@10", model_labels=theirs)
    expected = corrected_mean(by_query(BM25, people), by_query(BM25, model), list(weights.values()))
    assert [row["value_low"], row["value_high"]] == approx(interval(*expected))


def test_queries_that_people_picked_for_being_hard_are_noticed():
    hardest = np.array(queries())[np.argsort(by_query(BM25, labels("nist")))[:15]]
    rows = evaluate(only(labels("nist"), set(hardest)), labels("gpt"), runs=[BM25])
    assert "do not look like a random sample" in rows.notes[-1] and "harder" in rows.notes[-1]
    assert not any("random sample" in note for note in with_twenty().notes)


QUERIES = [f"q{n:02}" for n in range(40)]


def graded(count=40, **grades):
    return dict.fromkeys(QUERIES[:count], grades)


def test_a_difference_that_people_never_saw_depends_on_the_rater():
    runs = [
        {query: ["b", "a"] if nth < count else ["a", "b"] for nth, query in enumerate(QUERIES)} for count in (40, 10)
    ]
    _, row = rankwh.evaluate(runs, graded(10, a=1, b=0), "rr", model_labels=graded(a=1, b=0))
    assert (row["difference"], row["result"]) == (approx(30 / 40 / 2), "depends on the rater")


def test_a_value_has_no_interval_if_only_the_model_labelled_most_of_its_items():
    people, model = graded(a=1, b=2, c=0), graded(a=1, b=2, c=0, x=1, y=1)
    runs = [{query: list(items) for query in QUERIES} for items in ("ax", "axy")]
    half, most = rows = rankwh.evaluate(runs, people, "dcg", model_labels=model)
    assert half["value_low"] == approx(1 + 1 / np.log2(3)) and (most["value_low"], most["value_high"]) == (None, None)
    assert most["difference"] == approx(1 / 2) and "Have people label whole queries, or" in rows.notes[-1]


def test_a_result_from_filled_holes_that_the_model_contradicts_depends_on_the_rater():
    # To people the model's 1 is a 2, so x beats a. To the model, a beats x.
    people, model = graded(a=1, b=2, c=0), graded(a=2, b=1, c=0, x=1)
    _, row = rankwh.evaluate([{query: [item] for query in QUERIES} for item in "ax"], people, "dcg", model_labels=model)
    assert (row["difference"], row["result"]) == (1, "depends on the rater")


def test_items_that_neither_labelled_are_still_holes():
    runs = [{query: [item] for query in QUERIES} for item in "ax"]
    options = {"measures": "rr", "model_labels": graded(a=1, b=0)}
    _, row = rankwh.evaluate(runs, graded(10, a=1, b=0), **options)
    assert (row["unjudged"], row["result"]) == (1, "depends on unjudged")
    rows = rankwh.evaluate(runs[0], graded(10, a=0, b=1), per_query=True, **options)
    assert [(row["value"], row["labelled_by"]) for row in rows] == [(0, "people")] * 10 + [(1, "model")] * 30


def test_a_segment_that_people_left_out_has_no_value():
    run = pandas.DataFrame({"query_id": QUERIES, "item_id": "a", "rank": 1, "app": ["ios"] * 30 + ["web"] * 10})
    rows = rankwh.evaluate(run, graded(10, a=2, b=0), "dcg", by="app", model_labels=graded(a=1, b=0))
    assert [row["value"] for row in rows] == [2, None] and "so they have no value: web." in rows.notes[-1]


@pytest.mark.parametrize(
    ("people", "model", "message"),
    [
        (graded(x=1, y=0), graded(a=1, b=0), "have no pair in common"),
        (graded(9, a=1, b=0), graded(a=1, b=0), "too few of people's labels: .* has 9 of the 40 queries"),
        (graded(10, a=1, b=0), graded(a=1, b=0, c=0), "too few of people's labels: .* shares 20 pairs"),
        (graded(15, a=3, b=0), graded(a=90, b=0), "two scales: people .* from 0 to 3, and the model .* from 0 to 90"),
    ],
)
def test_labels_that_cannot_correct_the_model_are_refused(people, model, message):
    with pytest.raises(rankwh.InputError, match=message):
        rankwh.evaluate({"q00": ["a"]}, people, model_labels=model)
