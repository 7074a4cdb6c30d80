"""Small cases that part the conventions, and what each tool is said to give on them."""

from dataclasses import dataclass, field
from math import log2

RETURNED = {"a": 3.0, "b": 2.0, "c": 1.0}

# Each is the judgments and the run.
CASES = {
    "grades": ({"q": {"a": 1, "b": 3}}, {"q": RETURNED}),
    "unreturned": ({"q": {"a": 1, "z": 1}}, {"q": RETURNED}),
    "many relevant": ({"q": dict.fromkeys("acxyz", 1)}, {"q": RETURNED}),
    "tie": ({"q": {"b": 1}}, {"q": dict.fromkeys("bca", 1.0)}),
    "nothing relevant": ({"q": {"a": 1}, "r": {"a": 0}}, {"q": RETURNED, "r": RETURNED}),
    "missing": ({"q": {"a": 1}, "r": {"a": 1}}, {"q": RETURNED}),
    "unjudged": ({"q": {"a": 1}}, {"q": RETURNED, "r": RETURNED}),
}

SECOND = 1 / log2(3)
THREE_PLACES = 1 + SECOND + 1 / 2


@dataclass(frozen=True)
class Claim:
    """A tool's call gives rankwh's `measure` times `scale` on every case that is not in `but`."""

    measure: str
    but: dict[str, float | str] = field(default_factory=dict)
    is_binary: bool = False  # rankwh is then given grade 1 for every relevant item
    scale: float = 1


# Spark and RecTools take an order, not scores: they are given the tie in the order listed, with b first.
CLAIMS = {
    "pytrec_eval": {
        "ndcg_cut_3": Claim("ndcg@3", {"missing": 1}),
        "map_cut_3": Claim("ap@3", {"missing": 1}),
    },
    "ranx": {
        "ndcg": Claim("ndcg@3", {"tie": 1, "missing": "refused", "unjudged": "refused"}),
        "ndcg, make_comparable": Claim("ndcg@3", {"tie": 1}),
        "ndcg_burges": Claim("ndcg(gain=exp)@3", {"tie": 1, "missing": "refused", "unjudged": "refused"}),
        "map": Claim("ap@3", {"tie": 1, "missing": "refused", "unjudged": "refused"}),
    },
    "scikit_learn": {
        "ndcg_score": Claim(
            "ndcg@3",
            {
                "unreturned": 1,
                "many relevant": (1 + 1 / 2) / (1 + SECOND),
                "tie": THREE_PLACES / 3,
                "missing": 1,
                "unjudged": 1 / 2,
            },
        ),
        "average_precision_score": Claim("ap(norm=hits)", {"tie": 1 / 3, "missing": 1, "unjudged": 1 / 2}),
    },
    "spark": {
        "ndcgAt": Claim("ndcg@3", {"tie": 1}, is_binary=True),
        "ndcgAt, with grades": Claim("ndcg@3", {"tie": 1, "nothing relevant": 1}, is_binary=True),
        "meanAveragePrecisionAt": Claim("ap(norm=min)@3", {"tie": 1}),
    },
    "rectools": {
        "NDCG": Claim(
            "dcg@3",
            {"tie": 1 / THREE_PLACES, "nothing relevant": 1 / THREE_PLACES},
            is_binary=True,
            scale=1 / THREE_PLACES,
        ),
        "NDCG, divide_by_achievable": Claim("ndcg@3", {"tie": 1, "nothing relevant": 1}, is_binary=True),
        "MAP": Claim("ap@3", {"tie": 1, "nothing relevant": 1}),
        "MAP, divide_by_k": Claim("ap(norm=k)@3", {"tie": 1 / 3, "nothing relevant": 1 / 3}),
    },
}
