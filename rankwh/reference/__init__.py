"""The NumPy reference. It shares the settings with the SQL, and no formula.

The measures take plain lists: `ndcg([3, 0, 1], k=2)`.
"""

from rankwh.reference.measures import (
    ap,
    auc,
    average_precision,
    bpref,
    coverage,
    dcg,
    decayed_ap,
    diversity,
    err,
    hit,
    infap,
    judged,
    ndcg,
    novelty,
    precision,
    rbp,
    recall,
    rprec,
    rr,
    time_decayed_ap,
    weighted_ap,
)

__all__ = [
    "ap",
    "auc",
    "average_precision",
    "bpref",
    "coverage",
    "dcg",
    "decayed_ap",
    "diversity",
    "err",
    "hit",
    "infap",
    "judged",
    "ndcg",
    "novelty",
    "precision",
    "rbp",
    "recall",
    "rprec",
    "rr",
    "time_decayed_ap",
    "weighted_ap",
]
