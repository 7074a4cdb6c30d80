"""docs/replay.md against the product, and its conclusion against the shop itself."""

import re
import shlex
from datetime import date

import numpy as np

import rankwh
from rankwh.onboarding.shop import BIAS_EXPONENT, EVENT_TYPES, LIST_LENGTH, Shop
from rankwh.settings.bias import Bias
from support.places import ROOT

MANUAL = (ROOT / "docs" / "replay.md").read_text(encoding="utf-8")


class Reordered(Shop):
    """The demo shop, with each list put in the order of a score before its user sees it."""

    def __init__(self, score):
        super().__init__(5_000)
        self.score = score

    def _react(self, random, shown, suits):
        scores = self.score(self.rating[shown["item"]], shown["position"]).reshape(-1, LIST_LENGTH)
        return super()._react(random, shown | {"position": (-scores).argsort().argsort().ravel() + 1}, suits)

    def carts(self):
        week = (traffic for day in range(1, 8) for traffic in self.traffic(date(2023, 7, day)))
        return sum(np.count_nonzero(traffic.events["type"] == EVENT_TYPES.index("cart")) for traffic in week)


def test_the_trained_ranker_loses_on_raw_clicks_wins_the_replay_and_is_truly_better(demo, tmp_path, monkeypatch):
    exports, training, console = (
        re.search(rf"(?s)```{kind}\n(.*?)```", MANUAL)[1] for kind in ("sh", "python", "console")
    )
    monkeypatch.chdir(tmp_path)
    for line in exports.splitlines():
        assert demo.run(*shlex.split(line)[1:]).exit_code == 0
    exec(training, learned := {})
    command, *quoted = console.splitlines()
    printed = " ".join(demo.run(*shlex.split(command)[2:]).stdout.split())
    assert [line for line in quoted if " ".join(line.split()) not in printed] == []

    unweighted = rankwh.load_settings(demo.config).model_copy(update={"bias": Bias(exponent=0)})
    assert rankwh.replay("blend.parquet", "2023-07-01", model="v2", config=unweighted)[1]["result"] == "worse"

    before = Reordered(lambda _, position: -position).carts()
    after = Reordered(lambda rating, at: learned["by_rating"] * rating + learned["by_position"] * np.log(at)).carts()
    assert after - before > 4 * (before + after) ** 0.5


def test_the_shuffled_arm_shows_the_shops_true_bias(demo):
    rows = rankwh.bias("2023-06-01", "2023-07-15", config=demo.config)
    assert sum(row["ci_low"] <= row["position"] ** -BIAS_EXPONENT <= row["ci_high"] for row in rows) >= 17
