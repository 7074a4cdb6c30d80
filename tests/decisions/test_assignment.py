"""Who counts for which arm: people who cross over, a test's earlier days, unlike arms and requests with no user."""

import numpy as np
import pytest
from pytest import approx

import rankwh
from support.experiments import LAST, browse, compare, row_of, verdict, with_plan
from support.project import DAY

pytestmark = pytest.mark.usefixtures("no_catalog")


def clear_rows(rows):
    return [row for row in rows if row["result"] in ("better", "worse")]


def since(project, day, **options):
    return rankwh.compare("a", "b", day, LAST, config=project.config, **options)


def test_everyone_gets_a_after_signing_in(plant):
    # A third of the people sign in, and then make two more requests, on which they click far more.
    people = np.arange(3000)
    user = np.append(people, np.repeat(people[::3], 2))
    is_later = np.arange(len(user)) >= len(people)
    requests = browse(np.random.default_rng(1), user, user % 2 * ~is_later, np.where(is_later, 0.5, 0.15), day=0)
    rows = compare(plant(**requests, second=60 * is_later), by="trial")
    assert (verdict(rows), clear_rows(rows)) == ("unclear", [])
    assert row_of(rows, "ndcg@10")["b"] == approx(requests["ndcg"][user % 2 == 1].mean())
    assert row_of(rows, "clicks_per_user")["b"] == approx(requests["clicks"][user % 2 == 1].sum() / 1500)


@pytest.mark.parametrize(
    ("arrivals", "shares", "first"),
    [(1, [0.5], DAY), (9, [0.5], DAY), (9, [0.5], "2023-07-20"), (9, [0.1, 0.5], DAY), (9, [0.5, 0.1], DAY)],
    ids=["a closed group", "newcomers", "read from the sixth day", "in a ramp-up", "in a rollback"],
)
def test_people_who_stay_signed_in_make_no_ramp_up_and_no_winner(plant, arrivals, shares, first):
    random = np.random.default_rng(2)
    born = random.integers(arrivals, size=6000)
    day, user = np.nonzero(np.arange(9)[:, None] >= born)
    is_signed_in = day >= (born + random.geometric(0.3, 6000))[user]
    is_b = (random.random(6000) < np.take(shares, born // 4, mode="clip"))[user] & ~is_signed_in
    rows = since(plant(**browse(random, user, is_b, np.where(is_signed_in, 0.4, 0.15), day=day)), first)
    assert (verdict(rows), clear_rows(rows)) == ("unclear", [])
    assert ("Changing shares" in " ".join(rows.notes)) == (len(shares) > 1)


def test_a_range_inside_a_test_counts_the_users_whom_an_arm_has_lost(plant):
    # Each arm has 1,000 users on the first day. Half of b's do not come back on the second.
    user = np.append(np.arange(2000), np.flatnonzero(np.arange(2000) % 4 != 1))
    day = np.arange(len(user)) // 2000
    project = plant(user_id=user, model=np.where(user % 2, "b", "a"), day=day, clicks=np.where(day, 3, 7))
    rows = since(project, "2023-07-16")
    assert verdict(rows) == "worse"
    assert [row_of(rows, name)[arm] for name in ("clicks_per_user", "ctr") for arm in "ab"] == [3, 1.5, 0.3, 0.3]
    assert "a served 1,000 requests from 1,000 users; b, 500 requests from 500 users" in rows.notes[0]
    assert verdict(since(with_plan(project, "start = 2023-07-16"), "2023-07-16")) == "invalid"


@pytest.mark.parametrize(("before", "after", "expected"), [(0.4, 0.5, "unclear"), (0.4, 0.4, "invalid")])
def test_an_uneven_stage_before_the_range_is_held_against_it_only_if_it_goes_on(plant, before, after, expected):
    day, nth = np.divmod(np.arange(6000), 2000)
    is_b = nth < 2000 * np.where(day < 2, before, after)
    rows = since(plant(user_id=np.arange(6000), model=np.where(is_b, "b", "a"), day=day), "2023-07-17")
    assert (verdict(rows), "set start" in rows.notes[-1]) == (expected, expected == "invalid")


def test_the_last_stage_of_a_ramp_up_can_be_read_alone(plant):
    random = np.random.default_rng(3)
    day, user = np.nonzero(random.random((9, 6000)) < 0.3)
    is_b = random.random(6000)[user] < np.where(day < 4, 0.1, 0.5)
    rows = since(plant(**browse(random, user, is_b, np.full(len(user), 0.2), day=day)), "2023-07-21")
    assert (verdict(rows), clear_rows(rows)) == ("unclear", [])


def test_two_pages_are_no_test_unless_the_plan_says_so(plant):
    random = np.random.default_rng(4)
    is_b, user = np.nonzero(random.random((2, 1000)) < 0.8)
    page = np.where(is_b ^ (random.random(len(user)) < 0.01), "home", "search")
    project = plant(**browse(random, user, is_b, np.where(is_b, 0.08, 0.4), day=0), trial=page)
    rows = compare(project, by="trial")
    assert (verdict(rows), clear_rows(rows)) == ("invalid", [])
    assert "hardly a value of trial in common" in rows.notes[-1]
    assert verdict(compare(with_plan(project, "shares = { a = 1, b = 1 }"))) == "worse"


def test_values_that_few_people_have_are_apart_by_chance(plant):
    user = np.arange(2000) // 4
    trial = np.where(user < 8, -(user % 4), user)
    assert verdict(compare(plant(user_id=user, model=np.where(user % 2, "b", "a"), trial=trial))) == "unclear"


def test_an_arm_of_visitors_without_an_id_is_no_test_unless_the_plan_says_so(plant):
    # The users of a come daily, so nearly all are new on the first day. b has 100 requests on each.
    day, nth = np.divmod(np.arange(9 * 1000), 1000)
    is_b = nth < 100
    project = plant(**browse(np.random.default_rng(5), np.where(is_b, None, nth), is_b, 0.3 - 0.2 * is_b, day=day))
    rows = compare(project)
    assert (verdict(rows), row_of(rows, "ndcg@10")["result"]) == ("invalid", "invalid")
    assert "people without a user_id" in rows.notes[-1]
    planned = compare(with_plan(project, "shares = { a = 9, b = 1 }"))
    assert (verdict(planned), row_of(planned, "clicks_per_user")["b"]) == ("worse", None)
    assert "Changing shares" not in " ".join(rows.notes + planned.notes)


def test_signed_out_visitors_who_all_get_a_are_left_out(plant):
    nth = np.arange(3000)
    is_known = nth < 2000
    user, is_b = np.where(is_known, nth, None), is_known & (nth % 2 == 1)
    requests = browse(np.random.default_rng(6), user, is_b, np.where(is_known, 0.3, 0.05))
    rows = compare(plant(**requests))
    assert verdict(rows) == "unclear"
    assert row_of(rows, "ndcg@10")["a"] == approx(requests["ndcg"][:2000:2].mean())
    assert "Requests without a user_id are left out: b has 0.0% of those 1,000, and not 50%." in rows.notes


def test_forgetting_3_percent_of_the_users_moves_no_conclusion(plant):
    """A forgotten user's requests stay, with no user_id. Those of b are fewer, because it drives people away."""
    random, people = np.random.default_rng(7), np.arange(3000)
    user = np.repeat(people, random.poisson(np.where(people % 2, 12, 15)) + 1)
    requests = browse(random, user, user % 2, np.full(len(user), 0.15), buys=0.1, day=user // 2 % 9)
    is_kept = user % 200 >= 6
    whole = compare(plant(**requests))
    rows = compare(plant(**requests | {"user_id": np.where(is_kept, user, None)}))
    assert verdict(rows) == verdict(whole) == "worse"
    assert [row["result"] for row in rows] == [row["result"] for row in whole]
    spent = np.bincount(user, requests["revenue"])
    assert row_of(rows, "revenue_per_user")["a"] == approx(spent[(people % 200 >= 6) & (people % 2 == 0)].mean())
    assert row_of(rows, "revenue")["a"] == approx(row_of(whole, "revenue")["a"])
