"""Dicts and loops. Arrow only reads the files."""

import sys
from collections import defaultdict
from math import log2

import pyarrow.parquet as pq


def rows(path):
    for batch in pq.ParquetFile(path).iter_batches():
        yield from zip(*batch.to_pydict().values(), strict=True)


grades = defaultdict(dict)
for query, item, grade in rows(sys.argv[1]):
    grades[query][item] = grade

hits = defaultdict(list)
for query, item, position in rows(sys.argv[2]):
    if position <= 10 and (grade := grades.get(query, {}).get(item)):
        hits[query].append((position, grade))

ndcg = ap = 0.0
for query, found in hits.items():
    best = sorted(grades[query].values(), reverse=True)
    ideal = sum(grade / log2(position + 1) for position, grade in enumerate(best[:10], 1))
    ndcg += sum(grade / log2(position + 1) for position, grade in found) / ideal
    ap += sum(nth / position for nth, (position, _) in enumerate(sorted(found), 1)) / len(best)

print("ndcg@10", ndcg / len(grades))
print("ap@10", ap / len(grades))
