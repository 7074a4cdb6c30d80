"""The median time of a call on dicts, as in a training loop: TOOL QRELS RUN CALLS.

Each call gets new scores, and takes in the judgments again. The first call loads the code, and does not count.
"""

import sys
import time
from pathlib import Path
from statistics import fmean, median


def with_rankwh(run, judgments):
    import rankwh

    return [row["value"] for row in rankwh.evaluate(run, judgments, ["ndcg@10", "ap"])]


def with_pytrec_eval(run, judgments):
    import pytrec_eval

    scores = pytrec_eval.RelevanceEvaluator(judgments, {"ndcg_cut_10", "map"}).evaluate(run)
    return [fmean(query[measure] for query in scores.values()) for measure in ("ndcg_cut_10", "map")]


def read(path, column, convert):
    nested = {}
    for words in map(str.split, Path(path).read_text().splitlines()):
        nested.setdefault(words[0], {})[words[2]] = convert(words[column])
    return nested


tool, qrels, lines, calls = sys.argv[1:]
evaluate = {"rankwh": with_rankwh, "pytrec_eval": with_pytrec_eval}[tool]
judgments, run, seconds = read(qrels, 3, int), read(lines, 4, float), []
for call in range(1 + int(calls)):
    shifted = {query: {item: score + call for item, score in scores.items()} for query, scores in run.items()}
    start = time.perf_counter()
    ndcg, ap = evaluate(shifted, judgments)
    seconds.append(time.perf_counter() - start)
print("ndcg@10", ndcg)
print("ap", ap)
print("seconds", median(seconds[1:]))
