"""Each measure of one list, written from its definition.

A measure over a request's counts, such as ctr, takes the request's row of recommendation_metrics, and returns
its numerator and denominator. If it reads a count that was never logged, both are null.

The ranking measures take:

shown      the items' grades, in the order shown; None or NaN for an unjudged item
k          the cutoff; None for the whole list
positions  where the items stood, if not at 1, 2, 3, …; infinity for an item that was not shown

and where it matters:

judged     the grades of all judged items, shown or not; by default, those in `shown`
rel        the least grade that is relevant; by default, any above 0
"""

import inspect
import itertools
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rankwh.results.errors import InputError
from rankwh.results.rows import Row

Numbers: TypeAlias = Sequence[float | None] | NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Fraction: TypeAlias = tuple[float, float]


def dcg(shown: Numbers, k: int | None = None, *, gain: str = "linear", positions: Numbers | None = None) -> float:
    """The sum of gain / log2(position + 1). The gain is the grade or, with "exp", 2^grade − 1."""
    grades, at = _top(shown, positions, k)
    grades = np.fmax(grades, 0)
    gains = _choose("gain", gain, {"linear": lambda: grades, "exp": lambda: np.exp2(grades) - 1})
    return float(np.sum(gains / np.log2(at + 1)))


def ndcg(
    shown: Numbers,
    judged: Numbers | None = None,
    k: int | None = None,
    *,
    gain: str = "linear",
    positions: Numbers | None = None,
) -> float:
    """DCG of the shown order over that of the best order of everything judged."""
    best = np.sort(np.fmax(_all(shown, judged), 0))[::-1]
    return _share(dcg(shown, k, gain=gain, positions=positions), dcg(best, k, gain=gain))


def ap(
    shown: Numbers,
    judged: Numbers | None = None,
    k: int | None = None,
    *,
    rel: float | None = None,
    norm: str = "r",
    positions: Numbers | None = None,
) -> float:
    """The precision at each relevant position, summed, over R; or by `norm`, over min(R, k), k or hits."""
    hits = _hits(shown, positions, k, rel)
    total = _count_relevant(shown, judged, rel)
    divisors = {"r": lambda: total, "min": lambda: min(total, k or total), "hits": lambda: len(hits)}
    divisor = _choose("norm", norm, divisors | ({"k": lambda: k} if k else {}))
    return _share(np.sum(np.arange(1, len(hits) + 1) / hits), divisor)


def weighted_ap(
    shown: Numbers,
    weights: Numbers,
    k: int | None = None,
    *,
    rel: float | None = None,
    norm: str = "best",
    positions: Numbers | None = None,
) -> float:
    """AP in which each relevant item has a weight, such as its seconds viewed, over that of the best order.

    With norm="none" it is not divided by the best order's, and can pass 1.
    """
    grades, weight = _floats(shown), _floats(weights, like=shown)
    weight = np.where(_is_relevant(grades, rel) & (weight > 0), weight, 0)

    def raw(in_order: Floats, at: Floats) -> float:
        return _share(np.sum((np.cumsum(in_order) / at)[in_order > 0]), weight.sum())

    value = raw(*_top(weight, positions, k))
    best = raw(*_top(np.sort(weight)[::-1], None, None))
    return _share(value, _choose("norm", norm, {"best": lambda: best, "none": lambda: 1}))


def decayed_ap(
    shown: Numbers,
    ages: Numbers,
    k: int | None = None,
    *,
    half_life: float = 24,
    rel: float | None = None,
    norm: str = "best",
    positions: Numbers | None = None,
) -> float:
    """weighted_ap with the weights 0.5^(age / half_life). Ages are in hours, from any one moment."""
    if not half_life > 0:
        raise ValueError(f"half_life must be above 0, not {half_life}")
    age = np.where(_is_relevant(_floats(shown), rel), _floats(ages, like=shown), np.nan)
    since_newest = age - np.fmin.reduce(age, initial=np.inf)
    # However old an item is, it keeps a weight, and so its place in the sum.
    weights = np.maximum(0.5 ** (since_newest / half_life), np.finfo(float).tiny)
    return weighted_ap(shown, weights, k, rel=rel, norm=norm, positions=positions)


average_precision = ap
time_decayed_ap = decayed_ap


def precision(
    shown: Numbers, k: int | None = None, *, rel: float | None = None, positions: Numbers | None = None
) -> float:
    """The relevant items in the top k, over k; with no cutoff, over the length of the list."""
    return _share(len(_hits(shown, positions, k, rel)), k or len(_top(shown, positions, None)[0]))


def recall(
    shown: Numbers,
    judged: Numbers | None = None,
    k: int | None = None,
    *,
    rel: float | None = None,
    positions: Numbers | None = None,
) -> float:
    """The relevant items in the top k, over all the relevant items."""
    return _share(len(_hits(shown, positions, k, rel)), _count_relevant(shown, judged, rel))


def rr(shown: Numbers, k: int | None = None, *, rel: float | None = None, positions: Numbers | None = None) -> float:
    """One over the position of the first relevant item."""
    return float(1 / _hits(shown, positions, k, rel).min(initial=np.inf))


def hit(shown: Numbers, k: int | None = None, *, rel: float | None = None, positions: Numbers | None = None) -> float:
    """1 if the top k has a relevant item."""
    return float(len(_hits(shown, positions, k, rel)) > 0)


def rprec(
    shown: Numbers, judged: Numbers | None = None, *, rel: float | None = None, positions: Numbers | None = None
) -> float:
    """Precision at R, the number of relevant items."""
    total = _count_relevant(shown, judged, rel)
    return precision(shown, total, rel=rel, positions=positions) if total else 0.0


def bpref(
    shown: Numbers, judged: Numbers | None = None, *, rel: float | None = None, positions: Numbers | None = None
) -> float:
    """Each shown relevant item earns 1, less the share of judged irrelevant items above it; over R."""
    relevant = _count_relevant(shown, judged, rel)
    irrelevant = int(np.sum(_all(shown, judged) >= 0)) - relevant
    grades, _ = _top(shown, positions, None)
    is_relevant = _is_relevant(grades[grades >= 0], rel)
    above = np.cumsum(~is_relevant)[is_relevant]
    return _share(np.sum(1 - np.minimum(above, relevant) / max(min(relevant, irrelevant), 1)), relevant)


def judged(shown: Numbers, k: int | None = None, *, positions: Numbers | None = None) -> float:
    """The share of the items returned in the top k that have a grade."""
    grades, _ = _top(shown, positions, k)
    return _share(np.sum(~np.isnan(grades)), len(grades))


def err(shown: Numbers, k: int | None = None, *, max_grade: float = 4, positions: Numbers | None = None) -> float:
    """The mean of 1 / the position at which a reader stops. The chance of stopping is (2^grade − 1) / 2^max_grade."""
    expected, reading = 0.0, 1.0
    for grade, position in zip(*_top(shown, positions, k), strict=True):
        stops = (2 ** min(grade, max_grade) - 1) / 2**max_grade if grade > 0 else 0
        expected += reading * stops / position
        reading *= 1 - stops
    return float(expected)


def rbp(
    shown: Numbers, k: int | None = None, *, p: float = 0.8, rel: float | None = None, positions: Numbers | None = None
) -> float:
    """A reader goes on from each item with the chance p. This is the relevant share of all the items seen."""
    if not 0 < p < 1:
        raise ValueError(f"p must be between 0 and 1, not {p}")
    return float(np.sum(p ** (_hits(shown, positions, k, rel) - 1)) * (1 - p))


def infap(
    shown: Numbers, judged: Numbers | None = None, *, rel: float | None = None, positions: Numbers | None = None
) -> float:
    """AP in which the pooled items above a relevant one are relevant as often as the judged ones among them.

    An item with a negative grade is in the pool, and was not judged.
    """
    grades, at = _top(shown, positions, None)
    is_relevant, smoothing = _is_relevant(grades, rel), 1e-5
    relevant, rated, pooled = (np.cumsum(each) - each for each in (is_relevant, grades >= 0, ~np.isnan(grades)))
    expected_above = pooled * (relevant + smoothing) / (rated + 2 * smoothing)
    return _share(np.sum(((1 + expected_above) / at)[is_relevant]), _count_relevant(shown, judged, rel))


def auc(shown: Numbers, *, rel: float | None = None, positions: Numbers | None = None) -> float:
    """The share of the pairs of a relevant item and another in which the relevant one is shown first.

    If there is no other item, it is the share of the relevant items that were shown.
    """
    grades = _floats(shown)
    at = np.arange(1.0, len(grades) + 1) if positions is None else _floats(positions, like=grades)
    is_relevant = _is_relevant(grades, rel)
    others = np.sort(at[~is_relevant & (np.isfinite(at) | ~np.isnan(grades))])
    if not len(others):
        return _share(int(np.isfinite(at[is_relevant]).sum()), int(is_relevant.sum()))
    later = len(others) - np.searchsorted(others, at[is_relevant], side="right")
    return _share(int(later.sum()), len(later) * len(others))


def coverage(lists: Iterable[Sequence[Hashable]], catalogue: Collection[Hashable], k: int | None = None) -> float:
    """The share of the catalogue that is in the top k of any list. Both hold item ids."""
    return _share(len({item for items in lists for item in items[:k]} & set(catalogue)), len(set(catalogue)))


def novelty(popularity: Numbers, k: int | None = None) -> float:
    """The mean of −log2(popularity) over the top k. Each shown item's popularity is a share, above 0."""
    shares, _ = _top(popularity, None, k)
    return _share(np.sum(np.log2(1 / shares)), len(shares))


def diversity(categories: Sequence[Hashable], k: int | None = None) -> float:
    """The share of the pairs in the top k whose categories differ. An item whose category is None is left out."""
    pairs = list(itertools.combinations([each for each in categories[:k] if each is not None], 2))
    return _share(sum(one != another for one, another in pairs), len(pairs))


def ctr(row: Row) -> Fraction:
    """Clicked items, over filled positions."""
    return row["clicks"], row["shown"]


def bounce_rate(row: Row) -> Fraction:
    """Bounces, over the clicks whose viewing time is known."""
    return row["bounces"], row["timed_clicks"]


def conversion_rate(row: Row) -> Fraction:
    """The share of requests with a purchase."""
    return row["purchases"] > 0, 1


def cart_rate(row: Row) -> Fraction:
    """The share of requests with an item put in the cart."""
    return row["carts"] > 0, 1


def engaged_rate(row: Row) -> Fraction:
    """The share of requests with a relevant item."""
    return row["relevant"] > 0, 1


def zero_result_rate(row: Row) -> Fraction:
    """The share of requests that showed nothing."""
    return row["shown"] == 0, 1


def revenue(row: Row) -> Fraction:
    """Revenue per request."""
    return row["revenue"], 1


def session_success_rate(row: Row) -> Fraction:
    """The share of sessions with a relevant item."""
    return row["successful_sessions"], row["sessions"]


def reformulation_rate(row: Row) -> Fraction:
    """The share of searches that found nothing relevant, and were followed by another query."""
    return row["reformulations"], row["searches"]


def requests_per_session(row: Row) -> Fraction:
    """Requests, over sessions."""
    return row["session_requests"], row["sessions"]


def score(family: str, arguments: Mapping[str, Any], items: Mapping[str, Numbers | None]) -> float | None:
    """A ranking measure by its name, or None if it needs one of `items` that is None.

    `items` has `shown`, and any of `positions`, `judged`, `weights` and `ages`.
    """
    function = _function(family, "takes a list's grades, as ndcg does, and returns its score")
    needed = {name: items[name] for name in _parameters(function) if name in items}
    return None if any(each is None for each in needed.values()) else float(function(**needed, **arguments))


def fraction(family: str, arguments: Mapping[str, Any], row: Row) -> Fraction | tuple[None, None]:
    """A measure over a request's counts, by its name."""
    function = _function(family, "takes a request's row, as ctr does, and returns (numerator, denominator)")
    try:
        numerator, denominator = function({name: each for name, each in row.items() if each is not None}, **arguments)
    except KeyError as error:
        if error.args[0] in row:
            return None, None
        raise InputError(
            f"{family} in rankwh/reference/measures.py reads {error}, which a request lacks. It has: {', '.join(row)}."
        ) from None
    return float(numerator), float(denominator)


def _function(family: str, form: str) -> Any:
    if not (function := globals().get(family)):
        raise InputError(
            f"{family} cannot be verified. Add a function of that name to rankwh/reference/measures.py: it {form}."
        )
    return function


@cache
def _parameters(function: Callable[..., float]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _floats(values: Numbers, like: Numbers | None = None) -> Floats:
    array = np.asarray(values, dtype=float)
    if array.ndim != 1:
        raise ValueError(f"expected a list of numbers, not {values!r}; a cutoff is given as k=…")
    if like is not None and len(array) != len(like):
        raise ValueError(f"expected one value for each of the {len(like)} items, not {len(array)}")
    return array


def _all(shown: Numbers, judged: Numbers | None) -> Floats:
    """The grades of all judged items. They must include the shown ones, or a normalised measure could pass 1."""
    if judged is None:
        return _floats(shown)
    grades, every = _floats(shown), _floats(judged)
    if lacking := Counter(grades[grades > 0].astype(np.float32)) - Counter(every.astype(np.float32)):
        raise InputError(
            f"an item of grade {max(lacking):g} is shown, but is not in `judged`, the grades of all judged items.\n"
            "For grades and a model's scores, as scikit-learn takes them, call rankwh.evaluate_scores(y_true, y_score)."
        )
    return every


def _top(values: Numbers, positions: Numbers | None, k: int | None) -> tuple[Floats, Floats]:
    """The values shown within the cutoff, in the order shown, and their positions."""
    if k is not None and k < 1:
        raise ValueError(f"k must be 1 or more, not {k}")
    array = _floats(values)
    if positions is None:
        return array[:k], np.arange(1.0, len(array) + 1)[:k]
    at = _floats(positions, like=array)
    order = at.argsort()
    order = order[at[order] <= k if k else np.isfinite(at[order])]
    places = at[order].tolist()
    if places and (places[0] < 1 or len(set(places)) < len(places)):
        raise ValueError("positions start at 1, and each holds one item")
    return array[order], at[order]


def _is_relevant(grades: Floats, rel: float | None) -> NDArray[np.bool_]:
    return grades > 0 if rel is None else grades >= rel


def _hits(shown: Numbers, positions: Numbers | None, k: int | None, rel: float | None) -> Floats:
    """The positions of the relevant items within the cutoff."""
    grades, at = _top(shown, positions, k)
    return at[_is_relevant(grades, rel)]


def _count_relevant(shown: Numbers, judged: Numbers | None, rel: float | None) -> int:
    return int(np.count_nonzero(_is_relevant(_all(shown, judged), rel)))


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _choose(option: str, choice: str, choices: Mapping[str, Callable[[], Any]]) -> Any:
    if choice not in choices:
        raise ValueError(f"{option} must be one of {', '.join(choices)}, not {choice!r}")
    return choices[choice]()
