"""Simulated logs that break what a curve or a replay assumes: pages, partial shuffles and a fold."""

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from pytest import approx

import rankwh
from rankwh.counterfactual.curves import Curve
from rankwh.counterfactual.plausible import LEAST_EXPONENT, Plausible
from rankwh.settings.bias import Bias
from support.project import Project, at

pytestmark = pytest.mark.usefixtures("no_catalog")

PAGED, NO_QUERY, UNEVEN, TOP_FIVE, FOLDED = DAYS = [f"2023-07-{day}" for day in range(15, 20)]
REQUESTS, QUERIES = 8_000, 20
POSITIONS = np.arange(1, 11)
CURVE = POSITIONS**-0.7
FOLD = np.array([1, 0.97, 0.94, 0.91, 0.3, 0.28, 0.26, 0.24, 0.22, 0.2])
# By query and logged position. Some queries have far better items than others.
APPEAL = np.linspace(0.6, 0.2, 10) * np.random.default_rng(1).uniform(0.4, 1.6, (QUERIES, 10))
APPEAL[::2] /= 2


def log(day, random):
    query, is_shuffled = random.integers(QUERIES, size=REQUESTS), random.random(REQUESTS) < 0.3 * (day != FOLDED)
    # The even queries, whose items are poor, have only five of them.
    length = np.where((day == UNEVEN) & (query % 2 == 0), 5, 10)
    mixed = is_shuffled[:, None] & ((5 if day == TOP_FIVE else length[:, None]) >= POSITIONS)
    item = np.argsort(np.where(mixed, random.random(mixed.shape), POSITIONS))
    appeal = APPEAL[query[:, None], item]
    click = random.random(item.shape) < appeal * (FOLD if day == FOLDED else CURVE)
    if day in (PAGED, NO_QUERY):
        length = np.where(random.random(REQUESTS) < np.where(click[:, :5].any(axis=1), 0.1, 0.6), 10, 5)
    request, place = np.nonzero(length[:, None] >= POSITIONS)
    columns = {
        "request_id": request + REQUESTS * DAYS.index(day),
        "query": pyarrow.array(
            np.char.add("q", query[request].astype(str)), mask=np.full(len(request), day == NO_QUERY)
        ),
        "model": np.where(is_shuffled, "random", "ranked")[request],
        "item_id": query[request] * 10 + item[request, place],
        "position": place + 1,
        "click": click[request, place],
        "appeal": appeal[request, place],
        "ts": pyarrow.repeat(at(24 * DAYS.index(day) + 9), len(request)),
    }
    return pyarrow.table(columns)


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    project, random = Project(tmp_path_factory.mktemp("awkward")), np.random.default_rng(2)
    pyarrow.parquet.write_table(pyarrow.concat_tables(log(day, random) for day in DAYS), project.folder / "log.parquet")
    project.settings(
        'measures = ["ap"]\nattributes = ["appeal"]\n[impressions]\npath = "log.parquet"\n[bias]\nshuffled = "random"'
    )
    project.build(DAYS[0], DAYS[-1])
    return rankwh.load_settings(project.config)


def true_gain(scores, curve):
    """In clicks per request, if each query's items were put in the order of these scores."""
    appeal = APPEAL[:, : len(curve)]
    order = np.argsort(-scores[:, : len(curve)], kind="stable")
    return ((np.take_along_axis(appeal, order, axis=1) - appeal) @ curve).mean()


@pytest.mark.parametrize(("day", "depth"), [(PAGED, 5), (NO_QUERY, 5), (UNEVEN, 10)])
def test_the_curve_stops_at_the_first_page_only_if_clicks_decide_the_length(shuffled, day, depth):
    rows = rankwh.bias(day, config=shuffled)
    assert len(rows) == depth and ("Only positions 1 to 5" in rows.notes[0]) == (depth == 5)
    for row, truth in zip(rows[1:], CURVE[1:], strict=False):
        assert abs(np.log(row["propensity"] / truth)) < 2 * np.log(row["ci_high"] / row["propensity"])


def test_a_replay_of_paged_lists_judges_the_first_page_under_any_curve(shuffled):
    stated = shuffled.model_copy(update={"bias": Bias(exponent=0.7)})
    scores = ["appeal", "case when position > 5 then 1 else 0 end"]
    best, swapped = rankwh.replay(None, PAGED, score=scores, model="ranked", config=stated)[::3]
    assert best["ci_low"] < true_gain(APPEAL, CURVE[:5]) < best["ci_high"]
    assert (swapped["difference"], swapped["result"]) == (0, "unclear")

    run = {f"q{query}": [10 * query + item for item in (5, 1, 2, 3, 4, 0)] for query in range(QUERIES)}
    [clicks, *_] = rankwh.replay(run, PAGED, model="ranked", config=stated)
    assert (clicks["unlogged"], clicks["result"]) == (approx(1 / CURVE[:5].sum()), "unclear")
    with pytest.raises(rankwh.InputError, match="on the first page"):
        rankwh.replay({"q0": [5, 6, 7, 8, 9]}, PAGED, model="ranked", config=stated)


@pytest.mark.parametrize(("day", "model"), [(TOP_FIVE, "random"), (UNEVEN, "ranked")])
def test_a_model_that_does_not_shuffle_whole_lists_is_refused(shuffled, day, model):
    with pytest.raises(rankwh.InputError, match="does not shuffle whole lists"):
        rankwh.bias(day, config=shuffled.model_copy(update={"bias": Bias(shuffled=model)}))


def test_with_no_curve_the_interval_holds_the_truth_on_a_page_with_a_fold(shuffled):
    """The first candidate lifts the fifth item over the fold if it beats the fourth."""
    scores = {
        "case when position < 4 then 9 when position < 6 then appeal else 0 end": np.where(
            POSITIONS < 4, 9, APPEAL * (POSITIONS < 6)
        ),
        "case when position < 5 then appeal else 0 end": APPEAL * (POSITIONS < 5),
    }
    rows = rankwh.replay(None, FOLDED, score=list(scores), config=shuffled.model_copy(update={"bias": Bias()}))
    for clicks, values in zip(rows[::3], scores.values(), strict=True):
        assert clicks["ci_low"] < true_gain(values, FOLD) < clicks["ci_high"]
    assert [row["result"] for row in rows[1::3]] == ["depends on the bias", "better"]


@pytest.mark.parametrize("is_dcg", [False, True])
def test_the_search_finds_the_extremes_that_trying_every_corner_finds(is_dcg):
    random, depth = np.random.default_rng(4), 8
    least, most = LEAST_EXPONENT * np.diff(np.log(POSITIONS[:depth])), random.uniform(0.1, 1, depth - 1)
    plausible = Plausible(1, Curve.stated(np.exp(-np.cumsum([0, *most]))))
    corners = np.where(np.arange(2 ** (depth - 1))[:, None] >> np.arange(depth - 1) & 1, least, most)
    curves = np.exp(-np.pad(corners, ((0, 0), (1, 0))).cumsum(axis=1))
    for _ in range(30):
        here, there = random.integers(1, depth + 1, 20), random.integers(depth + 1, size=20)
        amounts = random.uniform(-100 * is_dcg, 100, 20) * plausible.steepest.propensities[here - 1]
        found = [each.propensities for each in plausible.extremes(here, there, amounts, 0 * amounts, is_dcg)]
        looks = np.pad([*found, *curves], ((0, 0), (1, 0)))
        low, high, *others = (1 / looks[:, here] if is_dcg else looks[:, there] / looks[:, here] - 1) @ amounts
        assert low <= min(others) + 0.01 * np.ptp(others) and high >= max(others) - 0.01 * np.ptp(others)
