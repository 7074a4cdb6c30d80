"""A simulated shop whose true figures are known, for tests that damage its logs."""

import random
from collections import defaultdict
from math import log2

from support.project import at, event, shown


class Visits:
    """The logs of the day before DAY, DAY and the two after it. Nobody sees an item twice, so each event has one
    impression that it can credit. A click names its request, and a purchase, hours later, only its user."""

    def __init__(self, seed=0, a_day=500, hours=(0, 24)):
        chance, seen = random.Random(seed), defaultdict(int)
        self.a_day, self.impressions, self.events, earned = a_day, [], [], []
        for number in range(4 * a_day):
            day, user = number // a_day - 1, chance.randrange(1, a_day)
            ts = at(24 * day, chance.randrange(3600 * hours[0], 3600 * hours[1]))
            items = [f"sku{(7 * user + seen[user] + n) % 900}" for n in range(5)]
            seen[user] += 5
            self.impressions += shown(f"r{number}", items, ts, user_id=str(user))
            grades = [self._visit(chance, row) for row in self.impressions[-5:]]
            earned += [grades] if day == 0 else []
        lists = [[grade for grade, _ in each] for each in earned]
        self.truth = {
            "ndcg@10": sum(_dcg(grades) / (_dcg(sorted(grades, reverse=True)) or 1) for grades in lists) / a_day,
            "ctr": sum(grade > 0 for grades in lists for grade in grades) / (5 * a_day),
            "revenue": sum(revenue for each in earned for _, revenue in each) / a_day,
        }

    def _visit(self, chance, row):
        """Add an impression's events, and return its grade and revenue."""
        if chance.random() > 0.45 / row["position"] ** 0.6:
            return 0, 0
        clicked = row["ts"] + (at(0, chance.randrange(2, 50)) - at(0))
        self.events.append(event("click", row["item_id"], row["request_id"], clicked, user_id=row["user_id"]))
        if chance.random() > 0.25:
            return 1, 0
        bought, price = clicked + (at(chance.uniform(0.05, 9)) - at(0)), chance.randrange(5, 80)
        self.events.append(event("purchase", row["item_id"], None, bought, user_id=row["user_id"], value=price))
        return 3, price


def _dcg(grades):
    return sum(grade / log2(position + 1) for position, grade in enumerate(grades, 1))
