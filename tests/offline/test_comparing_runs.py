import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rankwh


def finding_it_at(positions):
    """A run with each query's relevant item at a position; 0 leaves the query out."""
    return {query: [*range(1, at), "it"] for query, at in enumerate(positions) if at}


def compare(*runs, measures="rr", **options):
    judgments = {query: ["it"] for query in range(len(runs[0]))}
    return rankwh.evaluate([finding_it_at(run) for run in runs], judgments, measures, **options)


def reciprocal(positions):
    return np.array([1 / at if at else 0 for at in positions])


A, B, C = [2, 3, 1, 4, 0, 2, 5, 3], [1, 1, 1, 2, 1, 3, 1, 1], [2, 0, 2, 4, 1, 2, 4, 3]


def test_each_later_run_gets_scipys_paired_t_test_against_the_first():
    first, second, third = compare(A, B, C)
    with_b, with_c = (stats.ttest_rel(reciprocal(run), reciprocal(A)) for run in (B, C))

    assert [row["run"] for row in (first, second, third)] == ["run 1", "run 2", "run 3"]
    assert first["difference"] is first["p_value"] is None
    assert second["difference"] == approx(reciprocal(B).mean() - reciprocal(A).mean())
    assert (second["ci_low"], second["ci_high"]) == approx(tuple(with_b.confidence_interval()))
    assert (second["p_value"], third["p_value"]) == approx((with_b.pvalue, with_c.pvalue))
    assert (second["p_adjusted"], third["p_adjusted"]) == approx((2 * with_b.pvalue, with_c.pvalue))
    assert (second["wins"], second["ties"], second["losses"]) == (6, 1, 1)


def test_holm_counts_every_measure():
    rows = compare(A, B, measures=["rr", "ndcg", "hit@1"])[3:]
    best = min(rows, key=lambda row: row["p_value"])
    assert best["p_adjusted"] == approx(3 * best["p_value"])


def test_the_randomisation_test_is_exact_for_few_queries():
    exact = stats.permutation_test((reciprocal(B) - reciprocal(A),), np.mean, permutation_type="samples")
    assert compare(A, B, test="randomisation")[1]["p_value"] == approx(exact.pvalue)


def test_the_randomisation_test_of_equal_steps_is_the_sign_test():
    rows = compare([2] * 30 + [1] * 20, [1] * 30 + [2] * 20, test="randomization")
    assert rows[1]["p_value"] == approx(stats.binomtest(30, 50).pvalue, abs=0.015)


@pytest.mark.parametrize("test", ["t", "randomisation"])
def test_a_run_does_not_differ_from_itself(test):
    row = compare(A, A, test=test)[1]
    assert (row["difference"], row["ci_low"], row["ci_high"], row["p_value"], row["ties"]) == (0, 0, 0, 1, 8)


def test_one_query_gives_a_difference_and_no_test():
    row = compare([2], [1])[1]
    assert (row["difference"], row["ci_low"], row["p_value"], row["p_adjusted"]) == (0.5, None, None, None)


def test_runs_take_their_names_from_a_dict_or_their_paths(save):
    old, new = save("old/run", "1 Q0 b 1 2 t\n1 Q0 a 2 1 t\n"), save("new/run", "qid,docno,rank\n1,a,1\n")
    for runs, names in [([old, new], [old, new]), ({"bm25": old, "mine": {1: ["a"]}}, ["bm25", "mine"])]:
        rows = rankwh.evaluate(runs, {"1": ["a"]}, "rr")
        assert [(row["run"], row["value"]) for row in rows] == list(zip(names, [0.5, 1], strict=True))
