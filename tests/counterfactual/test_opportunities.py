"""Simulated queries of which two have a buried item, against the truth and against the NumPy reference."""

from collections import defaultdict

import duckdb
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from pytest import approx
from scipy import stats

import rankwh
from benchmarks.error_rates.opportunities import EXPONENT, FALLING, KINDS, LOOKED_AT, simulated, true_gain
from rankwh.counterfactual import history
from rankwh.reference import counterfactual as reference
from rankwh.settings.bias import Bias
from support.project import Project, at, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

DAYS, EQUAL_ITEMS, SHUFFLED = ("2023-07-15", "2023-07-16"), "2023-07-17", "2023-07-18"
BURIED = KINDS["The best item is seventh"]
REQUESTS = 700
# In clicks a day. Each of a buried item's clicks earns 10, and the others earn nothing.
TRUTH = true_gain(BURIED) * REQUESTS / 2


def logs(random):
    """Queries 0 and 1 have a buried item. On 2, people seldom click, and the last items are seldom shown."""
    for query, appeal in enumerate([BURIED, BURIED, FALLING / 10, *[FALLING] * 5]):
        rows = simulated(random, appeal, range(query, query + 1), REQUESTS)
        is_shown = (query != 2) | (rows["position"] <= 5) | (rows["request_id"] % 50 == 0)
        yield {name: values[is_shown] for name, values in (rows | {"day": rows["request_id"] % 2}).items()}
    yield simulated(random, KINDS["All items are equal"], range(100, 400), 60) | {"day": np.full(300 * 60 * 8, 2)}
    for query in (10, 11):
        rows = simulated(random, BURIED, range(query, query + 1), 1_000)
        places = np.tile(np.arange(8), (1_000, 1))
        item = (random.permuted(places, axis=1) if query == 11 else places).ravel()
        click = random.random(len(item)) < BURIED[item] * LOOKED_AT[rows["position"] - 1]
        yield rows | {
            "query": np.full(len(item), 10),
            "item_id": 80 + item,
            "click": click,
            "day": np.full(len(item), 3),
        }


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("buried"))
    log = pyarrow.concat_tables(map(pyarrow.table, logs(np.random.default_rng(1))))
    duckdb.connect().from_arrow(log).select(
        f"""* exclude (day), timestamp '{at()}' + to_days(day::integer) as ts,
        if(request_id between 11000 and 11999, 'random', 'live') as model,
        if(click and item_id in (6, 14), 10, 0) as revenue, revenue > 0 as purchase"""
    ).to_parquet(str(project.folder / "log.parquet"))
    project.write("items.csv", "item_id,title\n6,Blue lamp\n")
    inputs = '[impressions]\npath = "log.parquet"\n[items]\npath = "items.csv"'
    project.settings(f'measures = ["ndcg@10"]\n{inputs}\n[bias]\nexponent = {EXPONENT}').build(DAYS[0], SHUFFLED)
    return project


def under(project, **bias):
    return rankwh.load_settings(project.config).model_copy(update={"bias": Bias(**bias)})


@pytest.fixture(scope="module")
def found(built):
    return rankwh.opportunities(*DAYS, config=built.config)


def test_the_queries_with_a_buried_item_come_first_and_no_other_has_a_gain(found):
    assert {row["query"]: row["promote"] for row in found[:2]} == {"0": "Blue lamp (6) from 7", "1": "14 from 7"}
    for row in found[:2]:
        assert 0 < row["ci_low"] < TRUTH < row["ci_high"] and row["requests"] == REQUESTS
        assert 0 < row["revenue_low"] < 10 * 0.8 * (1 - LOOKED_AT[6]) * REQUESTS / 2 < row["revenue_high"]
    assert [(row["result"], row["promote"]) for row in found[2:]] == [("unclear", None)] * 6


def test_the_gains_equal_the_reference(built, found):
    sql = f"""select request_id, user_id, query, item_id, position, click, md5_number_lower(user_id::text) % 2
        from '{built.folder}/log.parquet' where query < 8"""
    halves = defaultdict(lambda: ([], []))
    for *facts, half in duckdb.connect().sql(sql).fetchall():
        halves[str(facts[2])][half].append(reference.Impression(*facts, 0, 0))
    for row in found:
        one, other = halves[row["query"]]
        both = [reference.promotion_gain(*pair, LOOKED_AT) for pair in ((one, other), (other, one))]
        gain, error = np.mean(both, axis=0)
        assert row["gain"] == approx(max(gain, 0))
        assert stats.norm.isf(0.025) * error <= gain - row["ci_low"] + 1e-9 <= stats.t.isf(0.025, 10) * error + 2e-9


def test_days_that_are_read_one_at_a_time_give_the_same_rows(built, found, monkeypatch):
    monkeypatch.setattr(history, "_BATCH", 1_000)
    assert rankwh.opportunities(*DAYS, top=3, config=built.config) == [approx(row) for row in found[:3]]


def test_a_query_of_equal_items_gets_a_gain_under_once_in_a_hundred(built):
    """They are the hardest healthy queries, as no new order loses anything. benchmarks/ has the long run."""
    rows = rankwh.opportunities(EQUAL_ITEMS, top=1_000, config=built.config)
    assert len(rows) == 300 and sum(row["ci_low"] > 0 for row in rows) < 3
    assert any(row["gain"] for row in rows)


def test_by_item_a_row_is_what_moving_that_item_would_earn(built):
    first, *others = rankwh.opportunities(*DAYS, by="item", where="query <> '1'", config=built.config)
    assert (first["item_id"], first["title"], first["promote"]) == ("6", "Blue lamp", "for '0' from 7")
    assert 0 < first["ci_low"] < TRUTH < first["ci_high"]
    assert not any(row["promote"] for row in others)


def test_with_no_curve_only_the_least_gain_is_claimed(built):
    """In spite of its place, the buried item gets more clicks than the four above it."""
    rows = rankwh.opportunities(*DAYS, config=under(built))
    assert {row["query"] for row in rows[:2]} == {"0", "1"} and all(row["ci_low"] <= 0 for row in rows[2:])
    assert 0 < rows[0]["ci_low"] < rows[0]["gain"] < TRUTH / 50 < rows[0]["ci_high"]


@pytest.mark.parametrize("by", ["query", "item"])
def test_a_pinned_slot_is_neither_promoted_nor_displaced(built, by):
    """Below a pinned top, the buried item can reach only position 2."""
    rows = rankwh.opportunities(
        *DAYS, by=by, config=under(built, exponent=EXPONENT, pinned="position = 1 or item_id = '14'")
    )
    truth = LOOKED_AT[1:] @ (np.sort(BURIED[1:])[::-1] - BURIED[1:]) * REQUESTS / 2
    [row] = [row for row in rows if row["result"] == "better"]
    assert row["query"] == "0" and row["ci_low"] < truth < row["ci_high"] < TRUTH


def test_a_measured_curve_and_its_check_widen_the_interval(built):
    [stated] = rankwh.opportunities(SHUFFLED, model="live", config=built.config)
    [measured] = rankwh.opportunities(SHUFFLED, config=under(built, shuffled="random"))
    assert 0 < measured["ci_low"] < true_gain(BURIED) * 1_000 < measured["ci_high"]
    assert measured["ci_high"] - measured["ci_low"] > stated["ci_high"] - stated["ci_low"]


def test_the_table_shows_only_what_there_is_to_do(built):
    printed = built.run("opportunities", "--date", DAYS[0], "--to", DAYS[1]).stdout
    assert printed.count(" from 7") == 2 and "unclear" not in printed and "A clear gain: 2 queries." in printed


def test_with_nothing_to_do_the_notes_stand_under_no_heading(built):
    printed = built.run("opportunities", "--date", DAYS[0], "--where", "query = '2'").stdout
    assert "No query has a clear gain" in printed and "would add" not in printed


def test_judgments_are_drawn_toward_their_own_querys_mean(built):
    """Query 2's best item has an appeal of 0.04, where the other queries' mean is ten times that."""
    rows = rankwh.judgments(*DAYS, config=built.config)
    grades = [row["grade"] for row in rows if row["query"] == "2"]
    assert len(grades) == 8 and max(grades) < 0.07
    assert (rows[0]["item_id"], rows[0]["title"]) == ("6", "Blue lamp")


def test_lists_without_queries_are_judged_by_item_and_a_last_click_gains_nothing(project):
    """Everyone clicks one item: a quarter of them a, and the rest b. That b is buried is clear, but not its worth."""
    rows = [row | {"click": int((n % 4 > 0) == (row["item_id"] == "b"))} for n in range(200) for row in shown(n, "ab")]
    project.logs(rows, bias="exponent = 1").build()
    [row] = rankwh.opportunities(DAYS[0], by="item", config=project.config)
    assert (row["item_id"], row["query"], row["promote"], row["result"]) == ("b", None, "from 2", "unclear")
    assert (row["gain"], row["ci_low"], row["revenue_gain"]) == (0, 0, None) and row["ci_high"] > 150 - 50 / 2
    for options, cause in [({}, "Use --by item"), ({"by": "brand"}, "query or item"), ({"top": 0}, "from 1 up")]:
        with pytest.raises(rankwh.InputError, match=cause):
            rankwh.opportunities(DAYS[0], **options, config=project.config)
