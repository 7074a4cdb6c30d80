"""A compiled, cached, parallel loop over the queries."""

import sys

import numba
import numpy as np
import pyarrow.parquet as pq


def by_query(path, **options):
    columns = [column.to_numpy() for column in pq.read_table(path, **options).columns]
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]


@numba.njit(cache=True, parallel=True)
def score(starts, judged, grades, judged_query, query, item, position):
    ndcg = ap = 0.0
    for n in numba.prange(len(starts) - 1):
        first, stop = starts[n], starts[n + 1]
        shown = np.zeros(10)
        row = np.searchsorted(query, judged_query[first])
        while row < len(query) and query[row] == judged_query[first]:
            for judgment in range(first, stop):
                if judged[judgment] == item[row]:
                    shown[position[row] - 1] = grades[judgment]
            row += 1
        best = np.sort(grades[first:stop])[::-1]
        dcg = ideal = found = precisions = 0.0
        for at in range(10):
            if at < len(best):
                ideal += best[at] / np.log2(at + 2)
            if shown[at]:
                dcg += shown[at] / np.log2(at + 2)
                found += 1
                precisions += found / (at + 1)
        ndcg += dcg / ideal
        ap += precisions / len(best)
    return ndcg / (len(starts) - 1), ap / (len(starts) - 1)


judged_query, judged, grades = by_query(sys.argv[1])
starts = np.flatnonzero(np.r_[True, judged_query[1:] != judged_query[:-1], True])
ndcg, ap = score(starts, judged, grades, judged_query, *by_query(sys.argv[2], filters=[("position", "<=", 10)]))
print("ndcg@10", ndcg)
print("ap@10", ap)
