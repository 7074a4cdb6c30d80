"""docs/replay.md against the product, and its conclusion against the shop itself."""

from datetime import date

import numpy as np

import rankwh
from rankwh.onboarding.shop import BIAS_EXPONENT, EVENT_TYPES, LIST_LENGTH, Shop
from rankwh.settings.bias import Bias
from support.manual import example


class Reordered(Shop):
    """The demo shop, with each search's list put in the order of a score before its user sees it."""

    def __init__(self, score):
        super().__init__(5_000)
        self.score = score

    def _react(self, random, shown, suits):
        if shown["position"].max() < LIST_LENGTH:
            return super()._react(random, shown, suits)
        scores = self.score(self.rating[shown["item"]], shown["position"]).reshape(-1, LIST_LENGTH)
        return super()._react(random, shown | {"position": (-scores).argsort().argsort().ravel() + 1}, suits)

    def carts(self):
        week = (traffic for day in range(1, 8) for traffic in self.traffic(date(2023, 7, day)))
        return sum(np.count_nonzero(traffic.events["type"] == EVENT_TYPES.index("cart")) for traffic in week)


def test_the_trained_ranker_wins_the_replay_but_not_on_raw_clicks_and_is_truly_better(demo, reader):
    reader.enter("demo")
    reader.sh(example("docs/replay.md", "rankwh judgments"))
    reader.python(example("docs/replay.md", "lstsq"))
    reader.console(example("docs/replay.md", "$ rankwh replay"))
    learned = reader.names

    unweighted = rankwh.load_settings(demo.config).model_copy(update={"bias": Bias(exponent=0)})
    assert rankwh.replay("blend.parquet", "2023-07-01", "2023-07-07", config=unweighted)[1]["difference"] < 0

    before = Reordered(lambda _, position: -position).carts()
    after = Reordered(lambda rating, at: learned["by_rating"] * rating + learned["by_position"] * np.log(at)).carts()
    assert after - before > 4 * (before + after) ** 0.5


def test_the_shuffled_arm_shows_the_shops_true_bias(demo):
    rows = rankwh.bias("2023-06-01", "2023-07-15", config=demo.config)
    assert sum(row["ci_low"] <= row["position"] ** -BIAS_EXPONENT <= row["ci_high"] for row in rows) >= 17
