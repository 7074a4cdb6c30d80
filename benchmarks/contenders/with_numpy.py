"""pandas joins the files; the rest is vectorised NumPy."""

import sys

import numpy as np
import pandas as pd


def ranked(query, key):
    """The order by query and key, and each row's rank within its query in that order."""
    order = np.lexsort((key, query))
    return order, np.arange(1, len(order) + 1) - np.searchsorted(query[order], query[order])


judgments = pd.read_parquet(sys.argv[1])
judgments["query"], queries = pd.factorize(judgments["query_id"])
hits = pd.read_parquet(sys.argv[2], filters=[("position", "<=", 10)]).merge(judgments, on=["query_id", "item_id"])

query, grade = judgments[["query", "grade"]].to_numpy().T
order, rank = ranked(query, -grade)
ideal = np.bincount(query[order], (rank <= 10) * grade[order] / np.log2(rank + 1))
relevant = np.bincount(query)

query, grade, position = hits[["query", "grade", "position"]].to_numpy().T
order, nth = ranked(query, position)
print("ndcg@10", np.sum(grade / np.log2(position + 1) / ideal[query]) / len(queries))
print("ap@10", np.sum(nth / position[order] / relevant[query[order]]) / len(queries))
