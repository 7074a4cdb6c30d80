"""The NumPy reference. It shares the settings with the SQL, and no formula.

The measures take plain lists: `ndcg([3, 0, 1], k=2)`.
"""

from rankwh.reference.measures import (
    ap,
    average_precision,
    bpref,
    dcg,
    decayed_ap,
    hit,
    judged,
    ndcg,
    precision,
    recall,
    rprec,
    rr,
    time_decayed_ap,
    weighted_ap,
)

__all__ = [
    "ap",
    "average_precision",
    "bpref",
    "dcg",
    "decayed_ap",
    "hit",
    "judged",
    "ndcg",
    "precision",
    "recall",
    "rprec",
    "rr",
    "time_decayed_ap",
    "weighted_ap",
]
