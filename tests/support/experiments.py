"""Simulated A/B tests for the fixture `plant`, and ways to read their comparison."""

import numpy as np

import rankwh
from support.project import DAY

LAST = "2023-07-23"


def compare(project, *others, to=LAST, **options):
    return rankwh.compare("a", others or "b", DAY, to, config=project.config, **options)


def verdict(rows):
    [only] = {row["verdict"] for row in rows}
    return only


def row_of(rows, metric):
    return next(row for row in rows if row["metric"] == metric)


def with_plan(project, plan):
    return project.settings(project.config.read_text().partition("\n[experiment]")[0] + f"\n[experiment]\n{plan}")


def browse(random, user, is_b, appeal, buys=0.0, day=None):
    """A request for each of `user`. An item is clicked with its appeal, times the chance that its position is seen."""
    positions = np.arange(1, 11)
    appeal = np.asarray(appeal)
    clicks = random.random((len(user), 10)) < (appeal[:, None] if appeal.ndim == 1 else appeal) / positions**0.7
    discounts = 1 / np.log2(positions + 1)
    dcg, count = clicks @ discounts, clicks.sum(axis=1)
    purchases = random.binomial(count, buys)
    return {
        "user_id": user,
        "model": np.where(is_b, "b", "a"),
        "day": random.integers(9, size=len(user)) if day is None else day,
        "clicks": count,
        "dcg_at_10": dcg,
        "ndcg": dcg / discounts.cumsum()[np.maximum(count, 1) - 1],
        "purchases": purchases,
        "revenue": (purchases * random.lognormal(3.5, 0.8, len(user))).round(2),
    }
