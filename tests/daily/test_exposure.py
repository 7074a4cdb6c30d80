import random
from hashlib import md5
from math import log2

import pytest
from pytest import approx

import rankwh
from support.project import DAY, at, shown

pytestmark = pytest.mark.usefixtures("no_catalog")


def lists(model, day, *items):
    """One request for each string of items, `day` days after DAY."""
    return [
        row
        for n, each in enumerate(items)
        for row in shown(f"{model}{day}-{n}", each, at(24 * day), model=model, click=1)
    ]


def test_figures_follow_their_definitions(project):
    project.write("items.csv", [{"item_id": item} for item in "abcdefghij"])
    earlier = lists("m", -8, "j") + lists("m", -7, *["a"] * 6) + lists("m", -1, "b", "b", "c", "d")
    project.logs(earlier + lists("m", 0, "ab", "ac", "ae"), items='path = "items.csv"').build("2023-07-07", DAY)
    first, *_, today = project.table("daily_exposure")

    counts = [3, 1, 1, 1, 0, 0, 0, 0, 0, 0]
    mean_difference = sum(abs(x - y) for x in counts for y in counts) / 10**2
    assert today["gini"] == approx(mean_difference / (2 * 0.6))
    assert (today["items_shown"], today["coverage"], today["top_1_percent_share"]) == (4, 0.4, 3 / 6)
    # a and b took 8 of the 10 impressions of the week before, so c and e are in the tail.
    assert today["long_tail_share"] == approx(2 / 6)
    assert today["novelty"] == approx(-(3 * log2(7 / 20) + log2(3 / 20) + log2(2 / 20) + log2(1 / 20)) / 6)
    assert (first["long_tail_share"], first["novelty"]) == (None, None)


def test_a_day_whose_week_is_pruned_keeps_its_long_tail_until_that_week_is_whole_again(project):
    def long_tail():
        return project.table("daily_exposure")[-1]["long_tail_share"]

    today = lists("m", 0, "a", "a", "a", "b")
    project.logs(lists("m", -2, *"aaaaaaaa") + lists("m", -1, "b") + today).build("2023-07-13", DAY)
    rankwh.prune(DAY, config=project.config)
    project.build("2023-07-14")
    # a took 8 of the 9 impressions of the week before, so b is the tail.
    assert long_tail() == 1 / 4
    project.logs(lists("m", -2, *"bbbbbbbb") + lists("m", -1, "b") + today).build("2023-07-13")
    assert long_tail() == 3 / 4


def test_the_catalogue_is_what_was_published_by_the_day_and_anything_else_shown(project):
    published = {"a": at(-100), "b": None, "unshown": at(23), "future": at(24), "c": at(100)}
    project.write("items.csv", [{"item_id": item, "published_at": ts} for item, ts in published.items()])
    project.logs(lists("m", 0, "acx"), items='path = "items.csv"').build()
    assert project.table("daily_exposure")[0]["catalogue_items"] == len(["a", "b", "unshown", "c", "x"])


def test_the_same_ranker_looks_the_same_in_arms_of_unequal_size(project):
    chance = random.Random(1)
    draws = [[f"i{n}" for n in chance.sample(range(2000), 10)] for _ in range(3150)]
    project.logs(lists("large", 0, *draws[:3000]) + lists("small", 0, *draws[3000:]) + lists("tiny", 0, "a")).build()
    large, small, tiny = project.table("daily_exposure")

    assert (large["sampled_impressions"], small["sampled_impressions"], tiny["sampled_impressions"]) == (1500, 1500, 1)
    assert large["items_shown"] > 1.8 * small["items_shown"]
    assert large["coverage"] == approx(1 - (1 - 10 / 2000) ** 150, abs=0.03)
    assert large["gini"] == approx(small["gini"], abs=0.03)


def test_the_larger_arm_keeps_its_requests_in_the_order_of_their_md5(project):
    lengths = {f"r{n}": 1 + n % 3 for n in range(2000)}
    large = [row for id_, n in lengths.items() for row in shown(id_, [f"{id_}-{i}" for i in range(n)], click=1)]
    project.logs(large + lists("small", 0, *["ab"] * 600)).build()

    kept, volume = set(), 0
    for request in sorted(lengths, key=lambda id_: md5(id_.encode()).hexdigest()):
        if volume < 2 * 600:
            kept.add(request)
            volume += lengths[request]
    sampled = project.query("from daily_item_exposure where model = 'default' and sampled_impressions = 1")
    assert {row["item_id"].split("-")[0] for row in sampled} == kept


def test_the_shuffled_model_cuts_no_other_and_a_day_is_verified_as_it_was_built(project):
    rows = lists("a", 0, *["xy"] * 30) + lists("b", 0, *["xy"] * 20) + lists("random", 0, *["xy"] * 2)
    project.logs(rows + lists("random", -1, "xy"), bias='shuffled = "random"').build("2023-07-14", DAY)
    assert [row["sampled_impressions"] for row in project.table("daily_exposure")] == [2, 40, 40, 4]
    project.settings(project.config.read_text().replace('"random"', '"b"'))
    assert rankwh.verify("2023-07-14", DAY, config=project.config).notes == ["The NumPy reference agrees."]
