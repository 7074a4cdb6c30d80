"""Every measure and option on awkward runs, against the NumPy reference."""

import math
import random
from datetime import datetime, timedelta

import duckdb
import pyarrow
import pytest
from pytest import approx

import rankwh
from rankwh.offline.scoring import scoring_sql
from rankwh.package.measures import parse_measures
from rankwh.reference.measures import score

NOON = datetime(2023, 7, 15, 12)
CUT = ["dcg(gain=exp)@4", "ndcg@5", "ap(norm=min)@3", "ap(norm=k)@3", "ap(norm=hits,rel=1.5)@6", "precision@2", "rr@3"]
CUT += ["recall(rel=2)@6", "hit@1", "weighted_ap@5", "decayed_ap(half_life=6)@4"]
UNCUT = ["ndcg(gain=exp)", "ap", "rr(rel=2)", "rprec", "weighted_ap(norm=none)", "decayed_ap(rel=2)"]
CUT += ["err@4", "rbp(p=0.5,rel=2)@6"]
UNCUT += ["err(max_grade=3.5)", "rbp"]
WHOLE = ["precision", "bpref", "judged", "infap", "infap(rel=2)", "auc", "auc(rel=2)", "err"]
MEASURES = {"cut": CUT, "uncut": UNCUT, "cut, whole list": ["judged@4"], "whole list": WHOLE}


def random_inputs(order):
    """Ties, gaps, repeated items and rows, fractional and negative grades, and missing weights and times."""
    draw = random.Random(7)
    judgments = [
        {
            "query_id": query,
            "item_id": item,
            "grade": draw.choice([-1, 0, 0, 0.5, 1, 2, 3]),
            "weight": draw.choice([None, 0, 3, 3, 40.5]),
            "ts": draw.choice([None, NOON, NOON - timedelta(hours=draw.randrange(90))]),
        }
        for query in range(40)
        for item in draw.sample(range(14), draw.randint(1, 9))
    ]
    run = [
        {"query_id": query, "item_id": draw.randrange(14), order: draw.randrange(4) if order == "score" else at}
        for query in range(3, 44)
        for at in draw.sample([*range(1, 12), 33, 65], draw.randint(1, 12))
    ]
    return run + run[:9], judgments + judgments[:9]


def by_the_reference(run, judgments, measure, query):
    judged = {row["item_id"]: row for row in judgments if row["query_id"] == query}
    rows = [row for row in run if row["query_id"] == query]
    if "score" in run[0]:
        rows.sort(key=lambda row: (row["score"], str(row["item_id"])), reverse=True)
        rows = [row | {"position": at} for at, row in enumerate(rows, 1)]
    slots = sorted({(row["position"], row["item_id"]) for row in rows})
    placed = [(at, judged.pop(item, {})) for at, item in slots] + [(math.inf, row) for row in judged.values()]
    items = {
        "positions": [at for at, _ in placed],
        "shown": [row.get("grade") for _, row in placed],
        "weights": [row.get("weight") for _, row in placed],
        "ages": [row.get("ts") and (NOON - row["ts"]) / timedelta(hours=1) for _, row in placed],
    }
    return score(measure.family, measure.arguments, items)


@pytest.mark.parametrize("order", ["position", "score"])
@pytest.mark.parametrize("names", MEASURES.values(), ids=MEASURES)
def test_evaluate_and_the_printed_sql_agree_with_the_reference(order, names):
    run, judgments = random_inputs(order)
    expected = {
        (str(query), measure.name): by_the_reference(run, judgments, measure, query)
        for measure in parse_measures(names)
        for query in range(40)
    }
    tables = {"results": pyarrow.Table.from_pylist(run), "judgments": pyarrow.Table.from_pylist(judgments)}

    rows = rankwh.evaluate(*tables.values(), names, per_query=True)
    means = rankwh.evaluate(*tables.values(), names)
    with duckdb.connect() as database:
        for name, table in tables.items():
            database.register(name, table)
        printed = database.execute(scoring_sql(names, order_by=order)).fetchall()

    assert {(row["query_id"], row["measure"]): row["value"] for row in rows} == approx(expected)
    assert [row["value"] for row in means] == approx([sum(expected[str(q), n] for q in range(40)) / 40 for n in names])
    pasted = {
        (str(query), name): value for query, *values in printed for name, value in zip(names, values, strict=True)
    }
    assert pasted == approx(expected)


@pytest.mark.parametrize("order", ["position", "score"])
def test_one_list_of_100_000_relevant_items(order):
    length = 100_000
    items = list(range(length))
    values = items if order == "position" else items[::-1]
    run = pyarrow.table({"query_id": [1] * length, "item_id": items, order: values})
    judgments = pyarrow.table({"query_id": [1] * length, "item_id": [item + 1 for item in items]})

    [row] = rankwh.evaluate(run, judgments, "ap")

    assert row["value"] == approx(sum((at - 1) / at for at in range(2, length + 1)) / length)
