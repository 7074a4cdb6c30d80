"""TREC Deep Learning 2019: the top ten of four official runs, with NIST's labels and GPT-4o's."""

import gzip
from collections import defaultdict
from functools import cache

import pyarrow

from support.places import public_data

BM25, TUNED, UNH, BERT = RUNS = ("bm25base_p", "bm25tuned_p", "UNH_bm25", "idst_bert_p1")


@cache
def labels(rater):
    """The grade of each pair."""
    file = public_data("trec_dl19") / {"nist": "qrels.dl19-passage.txt", "gpt": "qrels.gpt-4o.txt"}[rater]
    return {(query, item): int(grade) for query, _, item, grade in map(str.split, file.read_text().splitlines())}


@cache
def top_ten(run):
    scored, queries = defaultdict(list), {query for query, _ in labels("nist")}
    with gzip.open(public_data("trec_dl19") / f"input.{run}.gz", "rt") as lines:
        for query, _, item, _, score, _ in map(str.split, lines):
            if query in queries:
                scored[query].append((float(score), item))
    return {query: [item for _, item in sorted(items, reverse=True)[:10]] for query, items in scored.items()}


def pooled_from(run):
    """NIST's labels for that run's top ten only."""
    return {(query, item): labels("nist")[query, item] for query, items in top_ten(run).items() for item in items}


def nested(grades):
    """Judgments as a dict of queries, from the grades by pair."""
    queries = defaultdict(dict)
    for (query, item), grade in grades.items():
        queries[query][item] = grade
    return queries


def table(**raters):
    """Judgments, from each rater's grades by pair."""
    return pyarrow.Table.from_pylist(
        [
            {"query_id": query, "item_id": item, "rater": rater, "grade": grade}
            for rater, grades in raters.items()
            for (query, item), grade in grades.items()
        ]
    )
