"""Simulated worlds in which a plain replay would mislead: a click ends the search, an ad is pinned, pages differ."""

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from pytest import approx

import rankwh
from rankwh.counterfactual import history
from rankwh.reference import counterfactual as reference
from rankwh.settings.bias import Bias
from support.project import Project, at, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

ONE_CLICK, AD, SPONSORED, CART, TWO_PAGES, KEEN, SIGNED_OUT = DAYS = [f"2023-07-{day}" for day in range(15, 22)]
LOOKED_AT = np.arange(1, 7) ** -0.8
APPEAL = np.array([0.7, 0.5, 0.35, 0.2, 0.1, 0.05])
ON_THE_CART = np.array([1, 0.95, 0.9])


def lists(day, model, items, clicks, page="search", quality=0.0, is_known=True):
    """The columns of some lists. Items from 1,000 up are sponsored."""
    request, place = np.indices(items.shape).reshape(2, -1)
    ids = np.char.add(f"{day}{model}{page}", request.astype(str))
    columns = {"request_id": ids, "user_id": pyarrow.array(ids, mask=np.full(len(ids), not is_known))}
    columns |= {"item_id": items.ravel(), "position": place + 1, "click": clicks.ravel()}
    columns |= {"quality": (quality + 0.0 * items).ravel(), "sponsored": items.ravel() >= 1_000}
    constants = {"model": model, "page": page, "query": page, "ts": at(24 * DAYS.index(day) + 9)}
    return pyarrow.table(columns | {name: pyarrow.repeat(value, len(ids)) for name, value in constants.items()})


def logs(random):
    def order(model, count, length):
        items = np.tile(np.arange(length), (count, 1))
        return random.permuted(items, axis=1) if model == "random" else items

    def clicked(chances):
        return random.random(chances.shape) < chances

    for model, count in (("live", 3_000), ("random", 1_500)):
        quality = random.beta(1.2, 4, (count, 6))
        noise = random.normal(0, 0.2 if model == "live" else 1e6, quality.shape)
        quality = np.take_along_axis(quality, np.argsort(noise - quality), axis=1)
        likes = clicked(quality)
        items = np.arange(6) + 6 * random.integers(100, size=(count, 1))
        yield lists(
            ONE_CLICK, model, random.permuted(items, axis=1), likes & (likes.cumsum(axis=1) == 1), quality=quality
        )

        own = order(model, count, 5)
        appeal = np.insert(APPEAL[own], 2, 0.1, axis=1)
        yield lists(
            AD, model, np.insert(own, 2, 1_000 + random.integers(50, size=count), axis=1), clicked(LOOKED_AT * appeal)
        )

        # An ad that is never seen again takes the top of the odd lists, and the fourth place of the even ones.
        is_ad = np.arange(6) == np.where(np.arange(count) % 2, 0, 3)[:, None]
        items, appeal = np.full((count, 6), 1_000) + np.arange(count)[:, None], np.full((count, 6), 0.05)
        items[~is_ad], appeal[~is_ad] = own.ravel(), APPEAL[own].ravel()
        yield lists(SPONSORED, model, items, clicked(LOOKED_AT * appeal))

        three = order(model, count // 2, 3)
        on_search, on_cart = (clicked(curve * APPEAL[three]) for curve in (LOOKED_AT[:3], ON_THE_CART))
        yield lists(TWO_PAGES, model, three, on_search)
        yield lists(TWO_PAGES, model.replace("live", "cart"), three, on_cart, "cart")
        yield lists(CART, model, three, on_search) if model == "random" else lists(CART, "cart", three, on_cart, "cart")

        # The shuffled arm's visitors click half as much. On the second day, the logs show that they differ.
        chances = LOOKED_AT[:5] * APPEAL[own] / (2 if model == "random" else 1)
        yield lists(KEEN, model, own, clicked(chances))
        yield lists(SIGNED_OUT, model, own, clicked(chances), is_known=model == "live")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The settings, given the keys of [bias]."""
    project = Project(tmp_path_factory.mktemp("conclusions"))
    table = pyarrow.concat_tables(logs(np.random.default_rng(5)))
    pyarrow.parquet.write_table(table, project.folder / "log.parquet")
    top = 'measures = ["ndcg@10"]\ndimensions = ["page"]\nattributes = ["quality", "sponsored"]'
    project.settings(f'{top}\n[impressions]\npath = "log.parquet"').build(DAYS[0], DAYS[-1])
    settings = rankwh.load_settings(project.config)
    return lambda **bias: settings.model_copy(update={"bias": Bias(**bias)})


def reversal(looks):
    """The true change in clicks when the items in these slots are reversed."""
    appeal = APPEAL[: len(looks)]
    return looks @ (appeal[::-1] - appeal)


def test_no_order_gains_clicks_if_one_ends_the_search(world):
    clicks, dcg, _ = rows = rankwh.replay(None, ONE_CLICK, score="quality", config=world(shuffled="random"))
    assert (clicks["result"], dcg["result"]) == ("unclear", "unclear") and dcg["difference"] > 0
    assert -0.03 < clicks["ci_low"] < 0 < clicks["ci_high"] < 0.03
    assert "did not hold on the shuffled lists" in rows.notes[1]

    exported = rankwh.judgments(ONE_CLICK, lists=True, config=world(shuffled="random"))
    arms = {"live": [], "random": []}
    for row in exported:
        impression = reference.Impression(row["request_id"], 0, 0, 0, row["logged_position"], row["clicked"], 0, 0)
        arms[row["logged_model"]].append(impression)
    scale = reference.shuffling_scale(*arms.values(), [row["propensity"] for row in exported[:6]])
    assert f"which is {scale:z.0%} of that" in rows.notes[1] and clicks["scale"] == approx(max(scale, 0))


@pytest.mark.parametrize("bias", [{"exponent": 1}, {}])
def test_without_a_shuffle_the_lack_of_second_clicks_rules_out_a_gain(world, bias):
    clicks, *_ = rows = rankwh.replay(None, ONE_CLICK, score="quality", model="live", config=world(**bias))
    assert clicks["result"] == "unclear" and clicks["ci_low"] <= 0 <= clicks["ci_high"]
    assert "only 0% of the pairs of clicks" in rows.notes[1]


def test_a_shuffled_arm_whose_visitors_click_less_inflates_nothing(world):
    clicks, *_ = rows = rankwh.replay(None, KEEN, score="position", config=world(shuffled="random"))
    assert (clicks["scale"], clicks["result"]) == (1, "worse") and "never scaled up" in " ".join(rows.notes)
    assert clicks["difference"] == approx(reversal(LOOKED_AT[:5]), rel=0.2)


def test_under_a_measured_curve_that_cannot_be_checked_an_interval_reaches_almost_to_0(world):
    clicks, *_ = rows = rankwh.replay(None, SIGNED_OUT, score="position", config=world(shuffled="random"))
    truth = reversal(LOOKED_AT[:5])
    assert (clicks["scale"], clicks["result"], clicks["difference"]) == (1, "worse", approx(truth, rel=0.2))
    assert clicks["ci_low"] < truth < truth / 50 < clicks["ci_high"] < 0
    assert "visitors with an id" in " ".join(rows.notes)


def test_a_pinned_ad_is_found_and_stays_out_of_the_curve_and_the_judgments(world):
    rows = rankwh.bias(AD, config=world(shuffled="random"))
    assert [row["propensity"] for row in rows] == approx(LOOKED_AT, abs=0.07)
    assert rows.notes[0].startswith("Pinned: position 3,")
    grades = {row["item_id"]: row["grade"] for row in rankwh.judgments(AD, config=world(shuffled="random"))}
    assert grades == approx({str(item): APPEAL[item] for item in range(5)}, abs=0.05)


@pytest.mark.parametrize(
    ("day", "bias", "slots"),
    [
        (AD, {"shuffled": "random"}, [[0, 1, 3, 4, 5]]),
        (SPONSORED, {"shuffled": "random", "pinned": "sponsored"}, [[1, 2, 3, 4, 5], [0, 1, 2, 4, 5]]),
    ],
)
def test_a_replay_moves_the_other_items_around_a_pinned_one(world, day, bias, slots):
    """A run may name the ads, or leave them out."""
    runs = {"same": {"search": [1_000 + 2, 0, 1, 2, 3, 4]}, "reversed": {"search": [4, 3, 2, 1, 0]}}
    same, by_run, by_score = rankwh.replay(runs, day, score="position", config=world(**bias))[::3]
    assert (same["difference"], same["unlogged"], by_run["unlogged"]) == (0, 0, 0)
    assert by_run["difference"] == approx(by_score["difference"])
    assert by_run["ci_low"] < np.mean([reversal(LOOKED_AT[each]) for each in slots]) < by_run["ci_high"] < 0
    sql = f"select avg(clicks) as clicks from recommendation_metrics where dt = '{day}' and model = 'live'"
    assert same["logged"] == approx(rankwh.query(sql, config=world())[0]["clicks"])


def test_a_slot_that_is_only_sometimes_pinned_is_measured_on_its_other_items(world, monkeypatch):
    """The days are read one at a time, as those of a large site are."""
    monkeypatch.setattr(history, "_BATCH", 1_000)
    rows = rankwh.bias(AD, SPONSORED, config=world(shuffled="random", pinned="sponsored"))
    assert [row["propensity"] for row in rows] == approx(LOOKED_AT, abs=0.07)
    assert rows.notes[0].startswith("Pinned: 16.7% of the impressions")


@pytest.mark.parametrize(
    ("pinned", "cause"),
    [
        ("sponsord", "Did you mean 'sponsored'"),
        ("position > 0", "every impression"),
        ("quality::date > '2020-01-01'", "cannot be"),
    ],
)
def test_a_bad_condition_for_pinned_slots_is_refused(world, pinned, cause):
    with pytest.raises(rankwh.InputError, match=f"(?s)pinned under .bias.*{cause}"):
        rankwh.bias(AD, config=world(exponent=1, pinned=pinned))


def test_a_curve_from_search_is_refused_for_the_cart(world):
    settings = world(shuffled="random")
    with pytest.raises(rankwh.InputError, match="not measured on the lists whose page is 'cart'"):
        rankwh.replay(None, CART, score="position", model="cart", config=settings)
    for command in (rankwh.judgments, rankwh.opportunities):
        with pytest.raises(rankwh.InputError, match="page is 'cart'"):
            command(CART, config=settings)
    assert "page is 'cart'" in rankwh.bias(CART, config=settings).notes[-1]


def test_a_model_is_judged_by_the_shuffled_lists_of_its_own_page(world):
    clicks, *_ = rows = rankwh.replay(None, TWO_PAGES, score="position", model="cart", config=world(shuffled="random"))
    assert "on 750 shuffled lists" in rows.notes[0]
    assert clicks["difference"] == approx(reversal(ON_THE_CART), abs=0.035)


def test_each_surface_has_a_curve_of_its_own(project):
    """Each list's second item is clicked: once in four looks on search, and once in two on the cart."""
    rows = [
        row | {"click": row["position"] - 1}
        for surface in ("search", "cart")
        for n in range(30)
        for row in shown(f"{surface}{n}", "ab", surface=surface, model=f"on {surface}", query="hats")
    ]
    sections = {"surfaces.search": "bias = { curve = [4, 1] }", "surfaces.cart": "bias = { curve = [2, 1] }"}
    project.logs(rows, **sections).build()
    day, config = DAYS[0], project.config
    for surface, weight in (("search", 4), ("cart", 2)):
        assert rankwh.bias(day, surface=surface, config=config)[1]["propensity"] == 1 / weight
        assert rankwh.judgments(day, surface=surface, prior=0, config=config)[0]["grade"] == weight
        [clicks, *_] = rankwh.replay(None, day, score="position", model=f"on {surface}", config=config)
        assert (clicks["requests"], clicks["replayed"]) == (30, weight)
        assert rankwh.opportunities(day, surface=surface, config=config)[0]["gain"] == 30 * (weight - 1)
    project.settings(project.config.read_text().replace("bias = { curve = [2, 1] }", '[bias]\nshuffled = "on search"'))
    with pytest.raises(rankwh.InputError, match="no curve of position bias for the surface 'cart'"):
        rankwh.bias(day, surface="cart", config=config)
    result = project.run("opportunities", "--date", day)
    assert result.exit_code == 2 and "--surface" in result.stderr
