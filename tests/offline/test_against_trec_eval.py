"""trec_eval's own expected outputs, NIST's published scores, and pytrec_eval on random runs."""

import csv
import random
import re

import pytest
from pytest import approx

import rankwh
from rankwh.package.measures import parse_measures
from support.places import public_data

SHARED = r"map|Rprec|bpref|infAP|recip_rank|ndcg|set_P|set_recall|(P|recall|ndcg_cut|map_cut|success)_\d+"
FOUR_DECIMALS = 0.5e-4 + 1e-9


def ours(name, rel=None):
    """Our name for trec_eval's measure at a relevance level, which its NDCG ignores."""
    if rel and not name.startswith("ndcg"):
        name = re.sub(r"(_\d+)?$", rf"(rel={rel})\1", name, count=1)
    return parse_measures([name])[0].name


@pytest.mark.parametrize(
    ("output", "qrels", "run", "rel"),
    [
        ("out.test.aq", "qrels.test", "results.test", None),
        ("out.test.aqc", "qrels.test", "results.trunc", None),
        ("out.test.aql", "qrels.rel_level", "results.test", 2),
        ("out.comment.test", "qrels.comment.test", "results.comment.test.gz", None),
    ],
)
def test_equals_trec_evals_expected_output(output, qrels, run, rel):
    folder = public_data("trec_eval")
    lines = [line.split() for line in (folder / output).read_text().splitlines()]
    names = {name: ours(name, rel) for name in {line[0] for line in lines} if re.fullmatch(SHARED, name)}
    expected = {(query, names[name]): float(value) for name, query, value in lines if name in names}

    found = {
        (row.get("query_id", "all"), row["measure"]): row["value"]
        for per_query in (True, False)
        for row in rankwh.evaluate(folder / run, folder / qrels, names.values(), per_query=per_query)
    }

    assert len(expected) >= 13
    assert {key: found[key] for key in expected} == approx(expected, abs=FOUR_DECIMALS)


def test_equals_nists_scores_of_trec_2019():
    folder = public_data("trec_dl19")
    with (folder / "published_scores.tsv").open() as stream:
        published = list(csv.DictReader(stream, delimiter="\t"))
    expected = {
        (row["run"], ours(row["measure"], 2 if row["summary"] == "passages-eval" else None)): float(row["value"])
        for row in published
    }
    runs = {run: folder / f"input.{run}.gz" for run, _ in expected}

    rows = rankwh.evaluate(runs, folder / "qrels.dl19-passage.txt", {measure for _, measure in expected})

    assert len(runs) == 4
    # The runs have many holes below NIST's pool, but alike, so no result is left open.
    assert not [row for row in rows if "depends" in (row["result"] or "")]
    assert {(row["run"], row["measure"]): row["value"] for row in rows} == approx(expected, abs=FOUR_DECIMALS)


# Between them they take each way of ranking: within a cutoff, by counting, and by sorting all.
@pytest.mark.parametrize(
    "measures",
    [
        ["ndcg_cut_3", "map_cut_5", "P_4", "recall_2", "success_1"],
        ["ndcg", "map", "recip_rank", "Rprec", "set_recall", "P_300"],
        ["bpref", "infAP", "set_P", "ndcg_cut_3"],
    ],
)
@pytest.mark.parametrize(("seed", "most_judged", "rel"), [(1, 6, None), (2, 60, None), (3, 30, 2)])
def test_agrees_with_pytrec_eval_on_random_runs(measures, seed, most_judged, rel):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    draw = random.Random(seed)
    items = [f"{letter}{number}" for letter in ("", "a", "B", "é") for number in range(20)]
    qrels = {
        f"q{n}": {item: draw.randint(-1, 3) for item in draw.sample(items, draw.randint(1, most_judged))}
        | {"unseen": draw.randint(0, 1)}
        for n in range(60)
    }
    # Quarters are exact in 32 bits, so pytrec_eval sees the same ties.
    run = {
        f"q{n}": {item: draw.randint(-8, 8) / 4 for item in draw.sample(items, draw.randint(1, 70))}
        for n in range(5, 65)
    }
    theirs = pytrec_eval.RelevanceEvaluator(qrels, set(measures), relevance_level=rel or 1).evaluate(run)
    names = {name: ours(name, rel) for name in measures}
    expected = {(query, names[name]): theirs[query][name] if query in run else 0 for query in qrels for name in names}

    rows = rankwh.evaluate(run, qrels, names.values(), per_query=True)

    assert {(row["query_id"], row["measure"]): row["value"] for row in rows} == approx(expected, abs=1e-9)
