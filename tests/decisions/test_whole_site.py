"""Verdicts on one surface of a site, on all that people spend, and on a sample of judged queries."""

import shutil

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from pytest import approx
from scipy import stats

import rankwh
from support.experiments import row_of, verdict
from support.project import DAY, Project, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")


@pytest.fixture(scope="module")
def marketplace(tmp_path_factory):
    """Two tests, with users of their own. B improves search alone. D's widget earns twice what C's does, and its
    users spend a quarter less in all."""
    random, parts = np.random.default_rng(1), []

    def serve(users, surface, models, appeals, length, buys=(0, 0)):
        user, position = np.repeat(users, length), np.tile(np.arange(1, length + 1), len(users))
        click = random.random(len(user)) < np.take(appeals, user % 2) / position**0.8
        purchase = click & (random.random(len(user)) < np.take(buys, user % 2))
        columns = {
            "request_id": 10 * user + len(parts),
            "user_id": user,
            "surface": [surface] * len(user),
            "model": np.take(models, user % 2),
            "ts": np.datetime64(at(0)) + 10**6 * np.repeat(random.integers(86_000, size=len(users)), length),
            "item_id": position,
            "position": position,
        }
        revenue = purchase * random.integers(10, 40, len(user))
        parts.append(pyarrow.table(columns | {"click": click, "purchase": purchase, "revenue": revenue}))

    serve(np.arange(2000), "search", ["A", "B"], [0.3, 0.39], 5)
    serve(np.arange(2000), "similar", ["A", "B"], [0.1, 0.1], 3)
    serve(np.arange(2000, 8000), "search", ["live", "live"], [0.4, 0.4], 5, buys=[0.4, 0.25])
    serve(np.arange(2000, 8000), "similar", ["C", "D"], [0.1, 0.2], 3, buys=[0.2, 0.2])
    project = Project(tmp_path_factory.mktemp("marketplace"))
    pyarrow.parquet.write_table(pyarrow.concat_tables(parts), project.folder / "log.parquet")
    project.settings('[impressions]\npath = "log.parquet"\n[surfaces.search]\n[surfaces.similar]\nk = 3').build()
    return project


def test_a_test_on_search_alone(marketplace):
    found = [rankwh.compare("A", "B", DAY, surface=name, config=marketplace.config) for name in ("search", "similar")]
    assert list(map(verdict, found)) == ["better", "unclear"]
    assert "--surface" in marketplace.run("compare", "A", "B", "--date", DAY).stderr


def test_a_widget_that_takes_orders_from_search_is_a_trade_off(marketplace):
    rows = rankwh.compare("C", "D", DAY, config=marketplace.config)
    credited, total = (row_of(rows, name) for name in ("revenue_per_user", "total_revenue_per_user"))
    assert (verdict(rows), credited["decides"], total["decides"]) == ("trade-off", False, True)
    assert (credited["relative"], total["relative"]) == (approx(1, abs=0.5), approx(-0.25, abs=0.07))


def test_the_table_leads_with_the_verdict_and_keeps_to_the_rows_that_decide(marketplace):
    short, whole = (marketplace.run("compare", "C", "D", "--date", DAY, *more).stdout for more in ([], ["--all"]))
    assert short.startswith("Verdict: D is a trade-off: better in one way, worse in another. Ship D only if")
    assert [name in short for name in ("(ndcg@3)", "(total_revenue_per_user)", "ctr")] == [True, True, False]
    assert whole.splitlines()[:2] == short.splitlines()[:2] and "\nctr " in whole


def test_a_plan_is_for_one_surface(marketplace):
    assert rankwh.plan(DAY, surface="similar", config=marketplace.config)[0]["metric"] == "ndcg@3"
    assert "--surface" in marketplace.run("plan", "--date", DAY).stderr


def test_correlate_measures_one_surface_and_follows_users_to_every_other(project):
    """Whoever clicks in search on their first day comes back to the feed. In that day's feed, the others click."""
    rows = [
        row | {"click": int(is_clicked), "surface": surface}
        for user in range(80)
        for surface, hour, is_clicked in [("search", 9, user % 2), ("feed", 10, not user % 2), ("feed", 33, True)]
        for row in shown(f"{user}-{hour}", "x", at(hour), user_id=user)
        if hour < 24 or user % 2
    ]
    project.logs(rows, settings="[surfaces.search]").build(DAY, "2023-07-16")
    found = rankwh.correlate(DAY, surface="search", measures="ndcg", retention_days=1, config=project.config)
    assert [(row["outcome"], row["correlation"]) for row in found] == [("retention", approx(1))]


def test_days_without_the_table_of_all_purchases_still_give_a_verdict(marketplace, project):
    shutil.copytree(marketplace.folder, project.folder, dirs_exist_ok=True)
    shutil.rmtree(project.warehouse / "data/all_purchases")
    for marker in project.warehouse.glob("commits/*.ok"):
        marker.write_text("")
    project.settings(project.config.read_text() + '\n[experiment]\ndecide = ["total_revenue_per_user"]')
    rows = rankwh.compare("C", "D", DAY, config=project.config)
    assert ([row["metric"] for row in rows if row["decides"]], verdict(rows)) == (["revenue_per_user"], "better")
    assert "lacks the table of all purchases" in " ".join(rows.notes)


def test_all_that_a_user_spends_counts_from_the_day_on_which_they_enter(project):
    visits = [("ann", "a", 9), ("bob", "b", 9), ("bob", "b", 33), ("cy", "b", 33)]
    lists = [
        row for user, arm, hour in visits for row in shown(f"{user}{hour}", "x", at(hour), user_id=user, model=arm)
    ]
    lists += shown("di", "x", at(33), user_id="di", model="a")
    orders = [("ann", "x", 10, 1), ("ann", "y", 40, 2), ("bob", "y", 8, 4), ("bob", "z", 35, 8), ("bob", "z", 36, -3)]
    orders += [("cy", "y", 10, 100), ("eve", "y", 10, 100)]
    events = [event("purchase", item, None, at(hour), user_id=user, value=value) for user, item, hour, value in orders]
    project.logs(lists, events).build(DAY, "2023-07-16")

    def figures(first):
        rows = rankwh.compare("a", "b", first, "2023-07-16", config=project.config)
        return [row_of(rows, f"{name}_per_user")[arm] for name in ("total_revenue", "total_purchases") for arm in "ab"]

    assert figures(DAY) == [(1 + 2) / 2, (4 + 8 - 3) / 2, 2 / 2, 2 / 2]
    assert figures("2023-07-16") == [2 / 2, (8 - 3) / 2, 1 / 2, 1 / 2]


def test_a_judged_metric_is_as_unsure_as_its_sample_of_queries(project):
    """Each model puts a query's one relevant item at a fixed position, and each query is asked 100 times of each."""
    places = {"a": [1, 2, 2, 3, 3, 3, 1, 2], "b": [2, 1, 1, 1, 1, 2, 3, 1]}
    rows = [
        row
        | {"query": f"q{query}", "user_id": row["request_id"], "model": model, "click": row["position"] == 1 + nth % 3}
        for model, own in places.items()
        for query, place in enumerate(own)
        for nth in range(100)
        for row in shown(f"{model}{query}-{nth}", ["xyz", "yxz", "yzx"][place - 1])
    ]
    project.write("golden.csv", [{"query": f"q{query}", "item_id": "x", "grade": 1} for query in range(8)])
    measures = 'measures = ["ndcg@10", "ndcg(grades=behaviour)@10"]'
    project.logs(rows, settings=measures, judgments='path = "golden.csv"').build()
    found = rankwh.compare("a", "b", DAY, one_look=True, config=project.config)

    a, b = (1 / np.log2(1 + np.array(places[model])) for model in "ab")
    of_queries, of_users = stats.sem(b - a) ** 2, (a.var() + b.var()) / 799
    freedom = (of_queries + of_users) ** 2 / (of_queries**2 / 7 + of_users**2 / 1598)
    reach = stats.t.ppf(0.975, freedom) * np.sqrt(of_queries + of_users)
    for name in ("ndcg@10", "dcg@10_per_user"):
        assert row_of(found, name)["ci_high"] == approx((b - a).mean() + reach, rel=1e-4)
    assert verdict(found) == "unclear"
    assert "judge more queries" in " ".join(found.notes) and "in ndcg@10" not in " ".join(found.notes)
    assert row_of(found, "ndcg(grades=behaviour)@10")["ci_high"] < reach / 10
