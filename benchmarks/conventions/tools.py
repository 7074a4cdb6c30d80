"""Scores the cases on standard input with one tool, at a cutoff of 3. It runs in that tool's environment."""

import json
import os
import sys
from functools import partial

K = 3


def in_order(scores):
    return sorted(scores, key=scores.get, reverse=True)


def pytrec_eval():
    import pytrec_eval

    def mean(measure, judgments, run):
        values = pytrec_eval.RelevanceEvaluator(judgments, {measure}).evaluate(run).values()
        return sum(each[measure] for each in values) / len(values)

    return {measure: partial(mean, measure) for measure in (f"ndcg_cut_{K}", f"map_cut_{K}")}


def ranx():
    from ranx import Qrels, Run, evaluate

    def mean(measure, make_comparable, judgments, run):
        return evaluate(Qrels(judgments), Run(run), f"{measure}@{K}", make_comparable=make_comparable)

    calls = {measure: partial(mean, measure, False) for measure in ("ndcg", "ndcg_burges", "map")}
    return calls | {"ndcg, make_comparable": partial(mean, "ndcg", True)}


def scikit_learn():
    from sklearn.metrics import average_precision_score, ndcg_score

    def rows(judgments, run):
        """It takes a grade beside each score, so it sees only what was returned."""
        for query, scores in run.items():
            yield [judgments.get(query, {}).get(item, 0) for item in scores], list(scores.values())

    def ndcg(judgments, run):
        return sum(ndcg_score([grades], [scores], k=K) for grades, scores in rows(judgments, run)) / len(run)

    def ap(judgments, run):
        pairs = rows(judgments, run)
        return sum(average_precision_score([g > 0 for g in grades], scores) for grades, scores in pairs) / len(run)

    return {"ndcg_score": ndcg, "average_precision_score": ap}


def spark():
    from pyspark import SparkConf, SparkContext
    from pyspark.mllib.evaluation import RankingMetrics

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    context = SparkContext("local[1]", conf=SparkConf().set("spark.ui.enabled", "false"))

    def mean(method, arguments, judgments, run):
        """It takes each query's ordered items beside its relevant ones."""
        pairs = [
            (in_order(run.get(query, {})), [item for item, grade in grades.items() if grade > 0])
            for query, grades in judgments.items()
        ]
        return getattr(RankingMetrics(context.parallelize(pairs, 1)), method)(*arguments)

    def graded(judgments, run):
        triples = [
            (in_order(run.get(query, {})), in_order(grades), sorted(map(float, grades.values()), reverse=True))
            for query, grades in judgments.items()
        ]
        return RankingMetrics(context.parallelize(triples, 1)).ndcgAt(K)

    calls = {method: partial(mean, method, [K]) for method in ("ndcgAt", "meanAveragePrecisionAt")}
    return calls | {"ndcgAt, with grades": graded}


def rectools():
    import pandas
    from rectools.metrics import MAP, NDCG

    def mean(metric, judgments, run):
        """It takes ranks, and the interactions that are relevant."""
        ranks = [(query, item, rank) for query in run for rank, item in enumerate(in_order(run[query]), 1)]
        relevant = [(query, item, grade) for query in judgments for item, grade in judgments[query].items() if grade]
        return metric.calc(
            pandas.DataFrame(ranks, columns=["user_id", "item_id", "rank"]),
            pandas.DataFrame(relevant, columns=["user_id", "item_id", "weight"]),
        )

    return {
        "NDCG": partial(mean, NDCG(K)),
        "NDCG, divide_by_achievable": partial(mean, NDCG(K, divide_by_achievable=True)),
        "MAP": partial(mean, MAP(K)),
        "MAP, divide_by_k": partial(mean, MAP(K, divide_by_k=True)),
    }


def attempt(call, judgments, run):
    try:
        return float(call(judgments, run))
    except (AssertionError, ValueError):
        return "refused"


if __name__ == "__main__":
    cases, calls = json.load(sys.stdin), globals()[sys.argv[1]]()
    print(json.dumps({name: {case: attempt(call, *cases[case]) for case in cases} for name, call in calls.items()}))
