"""Raters, weights and a model's labels, each written from its definition. A pair is a query and an item."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Grades: TypeAlias = Mapping[tuple[str, str], float]


def mean_grades(raters: Sequence[Grades]) -> Grades:
    """Each pair's mean over the raters who graded it."""
    pairs = {pair for grades in raters for pair in grades}
    return {pair: float(np.mean([grades[pair] for grades in raters if pair in grades])) for pair in pairs}


def unjudged_share(lists: Mapping[str, Sequence[str]], grades: Grades, k: int) -> float:
    """Of the items in the top k of the judged queries' lists."""
    queries = {query for query, _ in grades}
    return float(np.mean([(q, item) not in grades for q, items in lists.items() if q in queries for item in items[:k]]))


def kappa(a: ArrayLike, b: ArrayLike, *, is_weighted: bool = False) -> float:
    """Cohen's kappa of two raters' grades for the same pairs. Weighted, a disagreement costs its steps, squared."""
    grades, steps = np.unique([a, b], return_inverse=True)
    seen = np.zeros((len(grades), len(grades)))
    np.add.at(seen, tuple(steps.reshape(2, -1)), 1)
    by_chance = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    apart = np.subtract.outer(*[np.arange(len(grades))] * 2)
    cost = apart**2 if is_weighted else apart != 0
    return float(1 - np.sum(cost * seen) / np.sum(cost * by_chance))


def filled(own: Grades, other: Grades, *, by_lot: bool = False) -> Grades:
    """The own grades and, for each other pair of the same queries, a guess."""
    return {**guessed(own, other, by_lot=by_lot), **own}


def guessed(own: Grades, other: Grades, *, by_lot: bool) -> Grades:
    """For each of the other's pairs in the own rater's queries, the own grades of the pairs that are like it.

    Pairs are alike if the other's grades round to the same tenth of its range. Their mean is taken, or one `by_lot`.
    """
    queries = {query for query, _ in own}
    other = {pair: grade for pair, grade in other.items() if pair[0] in queries}
    low, high = min(other.values()), max(other.values())
    steps = {pair: np.floor(10 * (grade - low) / (high - low or 1) + 0.5) for pair, grade in other.items()}
    alike = defaultdict(list)
    for pair in sorted(own.keys() & other.keys(), key=own.__getitem__):
        alike[steps[pair]].append(own[pair])
    means = {step: float(np.mean(grades)) for step, grades in alike.items()}

    def guess(pair: tuple[str, str]) -> float:
        step = min(alike, key=lambda each: (abs(each - steps[pair]), each))
        return alike[step][int(len(alike[step]) * lot(" ".join(pair)))] if by_lot else means[step]

    return {pair: guess(pair) for pair in other}


def scaled_up(people: Grades, model: Grades, score: Callable[[Grades], Mapping[str, float]]) -> dict[str, float]:
    """Each query's value if people's pairs are a random draw from the model's: its value by guesses alone, plus what
    people's grades change, over the share of its pairs that they labelled.
    """
    guesses = guessed(people, model, by_lot=True)
    before, after = score({**people, **guesses}), score({**guesses, **people})
    is_labelled = defaultdict(list)
    for pair in guesses:
        is_labelled[pair[0]].append(pair in people)
    shares = {query: float(np.mean(flags)) for query, flags in is_labelled.items() if any(flags)}
    return {query: value + (after[query] - value) / shares.get(query, 1) for query, value in before.items()}


def corrected_mean(people: ArrayLike, model: ArrayLike, weights: ArrayLike | None = None) -> tuple[float, float, float]:
    """The mean that people's labels would give on all the queries, its variance, and its degrees of freedom.

    Each array has a value for each query, or NaN if that side left the query out.
    """
    y, f = np.asarray(people, dtype=float), np.asarray(model, dtype=float)
    w = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float)

    def mean_of(values: np.ndarray) -> tuple[float, float, float]:
        x, v = values[~np.isnan(values)], w[~np.isnan(values)]
        mean, size = np.average(x, weights=v), v.sum() ** 2 / np.sum(v**2)
        return float(mean), float(np.sum((v * (x - mean)) ** 2) / v.sum() ** 2 * size / (size - 1)), float(size - 1)

    if not np.isnan(y).any():
        return mean_of(y)
    known, known_variance, _ = mean_of(np.where(np.isnan(f), y, f))
    error, error_variance, freedom = mean_of(y - f)
    share = np.average(~np.isnan(f), weights=w)
    unchecked = np.isnan(y[~np.isnan(f)]).mean()
    of_queries = max(mean_of(y)[1] * np.mean(~np.isnan(y)), known_variance)
    return float(known + share * error), float(of_queries + share**2 * unchecked * error_variance), freedom


def drawn_queries(traffic: Mapping[str, int], size: int) -> dict[str, float]:
    """A priority sample: each drawn query's requests, over its chance of being drawn given the others' lots."""
    priority = {query: requests / lot(query) for query, requests in traffic.items()}
    ranked = sorted(traffic, key=priority.__getitem__, reverse=True)
    bar = priority[ranked[size]] if len(ranked) > size else 1
    return {query: traffic[query] / min(1, traffic[query] / bar) for query in ranked[:size]}


def lot(text: str) -> float:
    """Between 0 and 1, from the first six bytes of the text's MD5."""
    return (int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest()[:6]) + 0.5) / 2**48
