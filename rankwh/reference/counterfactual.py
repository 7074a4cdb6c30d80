"""Position bias, replay, grades and buried items, impression by impression. The tests hold the SQL to these."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Impression(NamedTuple):
    request_id: Hashable
    user_id: Hashable
    query: Hashable
    item_id: Hashable
    position: int
    clicked: bool
    grade: float
    revenue: float


class Replayed(NamedTuple):
    logged: float
    replayed: float
    standard_error: float


def position_bias(observations: Iterable[tuple[Hashable, int, bool]], depth: int) -> list[float]:
    """The all-pairs curve, found by fixed-point iteration.

    An observation is a context, a position and whether it was clicked. Items in one context are equally appealing.
    """
    counts: dict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros((2, depth)))
    for context, position, clicked in observations:
        counts[context][:, position - 1] += (1, clicked)
    wins = np.zeros((depth, depth))
    for shown, clicks in counts.values():
        for j in np.flatnonzero(shown):
            for k in np.flatnonzero(shown):
                wins[j, k] += (j != k) * clicks[j] * shown[k] / (shown[j] + shown[k])
    curve = np.ones(depth)
    for _ in range(5_000):
        curve = wins.sum(axis=1) / ((wins + wins.T) / np.add.outer(curve, curve)).sum(axis=1)
        curve /= curve[0]
    return [float(value) for value in curve]


def replay(
    impressions: Iterable[Impression], orders: Mapping[Hashable, Sequence[Hashable]], curve: Sequence[float], k: int
) -> dict[str, Replayed]:
    """Each metric over the requests in `orders`, whose items take the logged list's positions in turn."""
    lists = defaultdict(list)
    for each in impressions:
        if each.request_id in orders:
            lists[each.request_id].append(each)

    def worth(item: Impression, position: int) -> np.ndarray:
        """The clicks, DCG and revenue that the item would have earned at this position."""
        at_top = np.array([item.clicked, max(item.grade, 0), item.revenue]) / curve[item.position - 1]
        return np.asarray(at_top * [curve[position - 1], (position <= k) / np.log2(position + 1), curve[position - 1]])

    logged, replayed = np.zeros((2, len(lists), 3))
    for row, (request_id, items) in enumerate(lists.items()):
        offered = list(zip(orders[request_id], sorted(item.position for item in items), strict=False))
        for item in items:
            logged[row] += worth(item, item.position)
            if places := [position for item_id, position in offered if item_id == item.item_id]:
                replayed[row] += worth(item, places[0])

    residuals: dict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros(3))
    for items, residual in zip(lists.values(), replayed - logged - (replayed - logged).mean(axis=0), strict=True):
        residuals[items[0].user_id] += residual
    requests = Counter(items[0].user_id for items in lists.values())
    squares = [residual**2 / (1 - requests[user] / len(lists)) for user, residual in residuals.items()]
    errors = np.sqrt(np.sum(squares, axis=0)) / len(lists)
    figures = zip(logged.mean(axis=0), replayed.mean(axis=0), errors, strict=True)
    return {name: Replayed(*row) for name, row in zip(("clicks", f"dcg@{k}", "revenue"), figures, strict=True)}


def debiased_grades(
    impressions: Sequence[Impression], curve: Sequence[float], prior: float
) -> dict[tuple[Hashable, Hashable], float]:
    """Each query and item's gain per look, averaged with the query's mean, which weighs as much as `prior` looks."""
    looks, gains = defaultdict(list), defaultdict(list)
    for each in impressions:
        looks[each.query, each.item_id].append(curve[each.position - 1])
        gains[each.query, each.item_id].append(max(each.grade, 0))
    totals: dict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for pair in looks:
        totals[pair[0]] += (sum(gains[pair]), sum(looks[pair]))
    means = {query: gain / seen for query, (gain, seen) in totals.items()}
    return {
        pair: float(
            np.average([sum(gains[pair]) / sum(looks[pair]), means[pair[0]]], weights=[sum(looks[pair]), prior])
        )
        for pair in looks
    }


def shuffling_scale(ranked: Sequence[Impression], shuffled: Sequence[Impression], curve: Sequence[float]) -> float:
    """The clicks that shuffling was seen to lose, over those that the curve predicts. The lists are all alike."""

    def per_list(impressions: Sequence[Impression], weights: Sequence[float]) -> float:
        clicks = sum(weights[each.position - 1] for each in impressions if each.clicked)
        return clicks / len({each.request_id for each in impressions})

    ones = [1.0] * len(curve)
    predicted = per_list(ranked, [float(np.mean(curve)) / propensity for propensity in curve])
    return (per_list(ranked, ones) - per_list(shuffled, ones)) / (per_list(ranked, ones) - predicted)


def promotion_gain(
    taught: Sequence[Impression], tried: Sequence[Impression], curve: Sequence[float]
) -> tuple[float, float]:
    """The clicks that a query's `tried` lists gain if the items buried in `taught` move up, and the standard error.

    Items with under five clicks are pooled by position. Rates are smoothed by two clicks, and an item is buried if
    it beats a higher one by a standard error of each.
    """
    counts = Counter(each.item_id for each in taught if each.clicked)

    def name(each: Impression) -> tuple[bool, Hashable]:
        return (True, each.item_id) if counts[each.item_id] >= 5 else (False, each.position)

    places, clicks = defaultdict(list), Counter(name(each) for each in taught if each.clicked)
    for each in taught:
        places[name(each)].append(each.position)
    looks = {item: sum(curve[position - 1] for position in places[item]) for item in places}
    mean = clicks.total() / sum(looks.values())
    rates = {item: mean * (clicks[item] + 2) / (mean * looks[item] + 2) for item in looks}
    buried = {
        item
        for item in looks
        for other in looks
        if item[0]
        and np.mean(places[other]) < np.mean(places[item])
        and (clicks[item] ** 0.5 - 0.5) / looks[item] ** 0.5 > ((clicks[other] + 1) ** 0.5 + 0.5) / looks[other] ** 0.5
    }

    lists, gains = defaultdict(list), defaultdict[Hashable, float](float)
    for each in sorted(tried, key=lambda each: each.position):
        lists[each.request_id].append(each)
    for items in lists.values():
        order: list[Impression] = []
        for item in items:
            beaten = [
                nth
                for nth, other in enumerate(order)
                if name(item) in buried and rates.get(name(other), mean) < rates[name(item)]
            ]
            order.insert(min(beaten, default=len(order)), item)
        for item, slot in zip(order, items, strict=True):
            gains[item.user_id] += item.clicked * (curve[slot.position - 1] / curve[item.position - 1] - 1)
    return sum(gains.values()), float(np.linalg.norm(list(gains.values())))
