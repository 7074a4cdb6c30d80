import json
from math import log2

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rankwh
from support.project import DAY, Project, at, nearly, shown
from support.traffic import LAST, ago, built, lists

pytestmark = pytest.mark.usefixtures("no_catalog")


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    rows = lists(ago(9), 8, 10, category="a") + lists(ago(9), 2, 10, category="b")
    rows += lists(ago(8), 24, 30, category="a") + lists(ago(8), 2, 10, category="b")
    rows += lists(ago(1), 8, 10, category="a") + lists(ago(1), 4, 10, category="gone")
    rows += lists(LAST, 3, 10, category="a") + lists(LAST, 9, 10, category="new", model="it's")
    return built(Project(tmp_path_factory.mktemp("drilldown")), rows)


def by_segment(project, *dates, **options):
    return {row.pop("segment"): row for row in rankwh.drilldown(*dates, **options, config=project.config)}


def test_the_demo_incident_is_blamed_on_the_quality_of_electronics(demo):
    first, *others = json.loads(demo.run("drilldown", "--date", DAY, "--format", "json").stdout)
    assert first["segment"] == "electronics"
    assert first["quality"] < -5 * max(abs(row[part]) for row in others for part in ("mix", "quality"))


def test_mean_and_median_are_those_of_the_plain_query(demo):
    plain = demo.query(
        "select category as segment, count(*) as requests, avg(ndcg) as mean, percentile(ndcg, 0.5) as median "
        f"from recommendation_metrics where dt = '{DAY}' and surface = 'search' group by category order by category"
    )
    rows = sorted(rankwh.drilldown(DAY, config=demo.config), key=lambda row: row["segment"])
    assert [{column: row[column] for column in plain.columns} for row in rows] == nearly(plain)


@pytest.mark.parametrize(("metric", "by"), [("ndcg@10", "category"), ("bounce_rate", "CATEGORY"), ("revenue", "model")])
def test_the_parts_add_up_to_the_change_of_the_total(demo, metric, by):
    def total(first, last):
        where = f"surface = 'search' and metric = '{metric}' and dt between '{first}' and '{last}'"
        return demo.query(f"select sum(numerator) / sum(denominator) as x from daily_metrics where {where}")[0]["x"]

    rows = rankwh.drilldown(ago(1), LAST, metric=metric, by=by, config=demo.config)
    assert sum(row["mix"] + row["quality"] for row in rows) == approx(total(ago(1), LAST) - total(ago(8), ago(2)))
    assert sum(row["share"] for row in rows) == approx(1)


def test_a_shift_of_traffic_is_all_mix(days):
    """From 0.5 to 0.65, with a at 0.8 and b at 0.2 throughout; the two totals average 0.575."""
    rows = by_segment(days, ago(8))
    assert (rows["a"]["mix"], rows["b"]["mix"]) == approx((0.25 * (0.8 - 0.575), -0.25 * (0.2 - 0.575)))
    assert (rows["a"]["quality"], rows["b"]["quality"]) == approx((0, 0))


def test_segments_that_come_and_go_are_mix_and_no_change_has_no_shares(days):
    rows = by_segment(days, LAST, against=ago(1))
    assert {name: (row["mix"], row["quality"], row["share"]) for name, row in rows.items()} == {
        "a": approx((0, 0.5 * (0.3 - 0.8), None)),
        "gone": approx((-0.5 * (0.4 - 0.6), 0, None)),
        "new": approx((0.5 * (0.9 - 0.6), 0, None)),
    }


def test_one_model_without_an_earlier_period_gets_its_figures_alone(days):
    rows = rankwh.drilldown(LAST, model="it's", config=days.config)
    assert [(row["segment"], row["mean"], row["median"], row["change"]) for row in rows] == [("new", 0.9, 1, None)]
    assert "nothing to compare it with" in rows.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "categry"], "Did you mean 'category'?"),
        (["--model", "v2"], "'v2' has no requests"),
        (["--metric", "ctr"], "ctr is not in the daily tables"),
        (["--against", DAY], "must end before"),
        (["--against", "2023-01-01"], "nothing is published for 2023-01-01"),
        (["--against-to", "2023-07-14"], "Give its first day too"),
    ],
)
def test_mistakes_are_named(days, options, message):
    result = days.run("drilldown", "--date", DAY, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_default_is_ndcg_at_k_even_where_the_uncut_one_is_built(project):
    rows = shown("r", "a") + shown("r", "b", start=2, click=1)
    project.logs(rows, settings='k = 1\nmeasures = ["ndcg"]').build()
    [default] = json.loads(project.run("drilldown", "--date", DAY, "--format", "json").stdout)
    assert default["mean"] == 0
    assert by_segment(project, DAY, metric="ndcg")["default"]["mean"] == approx(1 / log2(3))


def test_a_day_built_before_its_dimension_was_listed_needs_a_rebuild(project):
    built(project, lists(ago(1), 1, 2), settings="")
    built(project, lists(LAST, 1, 2))
    with pytest.raises(rankwh.InputError, match=f"Rebuild with `rankwh metrics --date {ago(1)}`"):
        rankwh.drilldown(ago(1), config=project.config)


def test_only_the_days_needed_are_opened(project):
    built(project, lists(ago(200), 1, 2) + lists(ago(1), 1, 2) + lists(LAST, 2, 2))
    for file in project.warehouse.glob(f"data/*/dt={ago(200)}/*/*.parquet"):
        file.write_text("not Parquet")
    assert by_segment(project, LAST)["books"]["change"] == approx(0.5)
    assert 'recommendation_model_ndcg{model="v1"} 1.0' in rankwh.prometheus(config=project.config)


def searches(day, query, hits, requests, user=None, **columns):
    rows = lists(day, hits, requests, **columns)
    return [
        row | {"request_id": f"{query}-{row['request_id']}", "query": query, "user_id": user or f"{query}{nth}"}
        for nth, row in enumerate(rows)
    ]


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    """Lamp breaks. Sofa falls further, for one user, among others who do not change. Rug starts to show nothing."""
    rows = searches(ago(1), "lamp", 80, 100) + searches(LAST, "lamp", 20, 100)
    rows += searches(ago(1), "sofa", 20, 40) + searches(LAST, "sofa", 21, 40)
    rows += searches(LAST, "sofa", 0, 120, user="robot", hour=1)
    rows += searches(ago(1), "desk", 20, 40, category="home") + searches(LAST, "desk", 22, 40, category="home")
    rows += searches(ago(1), "rug", 1, 2, model="v2")
    rows += [row | {"item_id": None, "position": None} for row in searches(LAST, "rug", 0, 3, model="v2")]
    return built(
        Project(tmp_path_factory.mktemp("search")), rows, 'dimensions = ["category"]\nmeasures = ["zero_result_rate"]'
    )


def test_only_a_change_across_users_is_beyond_chance(search):
    rows = rankwh.drilldown(DAY, by="query", config=search.config)
    found = {row["segment"]: row for row in rows}
    assert list(found)[:2] == ["lamp", "sofa"]
    # Each of 100 users is in both days, and 60 stop clicking.
    paired = stats.ttest_rel([1] * 20 + [0] * 80, [1] * 80 + [0] * 20)
    assert found["lamp"]["p_adjusted"] == approx(3 * paired.pvalue, rel=1e-6, abs=0)
    assert found["sofa"]["mean"] == 21 / 160
    assert found["sofa"]["p_adjusted"] > 0.05 and found["desk"]["p_adjusted"] > 0.05
    assert (found["rug"]["p_adjusted"], found["rug"]["no_results"], found["lamp"]["no_results"]) == (None, 3, 0)
    assert "Of 3 queries with enough users to test, the mean fell in lamp beyond chance." in rows.notes
    assert any(note.startswith("Far beyond the rest: 1 user with 120 requests") for note in rows.notes)
    assert "Queries with no results, and how often: rug (3)." in rows.notes


def test_where_lower_is_better_a_rise_comes_first(search):
    assert next(iter(by_segment(search, DAY, by="query", metric="zero_result_rate"))) == "rug"


def test_names_are_crossed_and_rows_filtered_and_cut(search):
    options = ["--by", "category", "--by", "Query", "--where", "QUERY <> 'sofa' and shown > 0", "--top", 1]
    result = search.run("drilldown", "--date", DAY, *options, "--format", "json")
    [row] = json.loads(result.stdout)
    assert (row["segment"], row["category"], row["query"]) == ("books / lamp", "books", "lamp")
    assert row["quality"] == approx((100 / 140 + 100 / 142) / 2 * -0.6)
    assert "Not shown: 2 more segments" in result.stderr


def test_chance_alone_blames_no_query(project):
    """Fifty queries, and three pairs of days on which nothing changes. Users differ, and some repeat a lot."""
    draw = np.random.default_rng(5)
    user = draw.integers(0, 6000, 21_000)
    day, query = np.arange(len(user)) % 6, (user + draw.integers(0, 2, len(user))) % 50
    click = draw.random(len(user)) < draw.beta(0.6, 1, (6, 6000))[day, user]
    rows = [
        {"request_id": f"{nth}-{again}", "ts": at(-24 * int(d)), "user_id": f"u{u}", "query": f"q{q}", "click": bool(c)}
        | {"item_id": "a", "position": 1}
        for nth, (d, u, q, c) in enumerate(zip(day, user, query, click, strict=True))
        for again in range(1 + 4 * (u % 5 == 0))
    ]
    built(project, rows, settings="")
    tables = [by_segment(project, ago(back), by="query", against=ago(back + 1)).values() for back in (0, 2, 4)]
    assert all(sum(row["p_adjusted"] is not None for row in rows) > 40 for rows in tables)
    assert min(row["p_adjusted"] or 1 for rows in tables for row in rows) > 0.05


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("query in (select content from read_text('rankwh.toml'))", "must be one value of one row"),
        ("exists (from runs)", "must be one value of one row"),
        ("query in runs", "no column here"),
        ("runs.version = '1'", "no column here"),
        ("current_setting('threads') > 0", "cannot use"),
        ("columns('q') = 'lamp'", "one value"),
        ("true; select 1", "exactly one piece"),
        ("true) or (true", "not valid SQL"),
        ("query = lamp", "single quotes"),
        ("query > 3", "cannot be computed"),
    ],
)
def test_where_reads_the_row_alone(search, where, message):
    for command in (rankwh.drilldown, rankwh.lists):
        with pytest.raises(rankwh.InputError, match=message):
            command(DAY, where=where, config=search.config)


def test_where_keeps_to_itself_and_dividing_by_zero_is_unknown(search):
    assert list(by_segment(search, DAY, by="query", model="v2", where="false or true -- any")) == ["rug"]
    assert rankwh.lists(DAY, where="clicks / shown > 5", config=search.config) == []


def test_a_forced_day_is_no_baseline(project):
    rows = lists(ago(2), 50) + lists(ago(1), 0, 200) + lists(LAST, 40)
    project.logs(rows)
    rankwh.metrics(ago(2), LAST, force=True, config=project.config)
    found = rankwh.drilldown(DAY, config=project.config)
    assert found[0]["change"] == approx(-0.1)
    assert found.notes[-1].startswith(f"{ago(1)} is doubtful, and is left out: it was forced")


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """Forty lists a day of a (Acme), b and c (Bolt). Clicks on a fall from 30 to 6; c is bought twice for 15."""
    rows = []
    for hours, wanted in ((-15, 30), (9, 6)):
        for nth in range(40):
            a, b, c = shown(f"{hours}:{nth:02}", "abc", at(hours), user_id=f"u{hours}:{nth}", category="x")
            bought = hours > 0 and nth < 2
            rows += [a | {"click": nth < wanted, "brand": "Acme"}, b | {"click": nth >= 30, "brand": "Bolt"}]
            rows.append(c | {"click": bought, "purchase": bought, "revenue": 15 * bought, "brand": "Bolt"})
    return built(Project(tmp_path_factory.mktemp("shelf")), rows, 'attributes = ["brand"]\ndimensions = ["category"]')


def test_items_and_attributes_go_by_the_impression(shelf):
    items, brands = (by_segment(shelf, DAY, by=name) for name in ("item", "brand"))
    assert (list(items), list(brands)) == (["a", "b", "c"], ["Acme", "Bolt"])
    assert (items["a"]["mean"], items["a"]["mean_before"], items["a"]["change"]) == approx((6 / 40, 30 / 40, -24 / 120))
    rates = [brands["Bolt"][f"{name}_per_impression"] for name in ("clicks", "purchases", "revenue")]
    assert (brands["Bolt"]["impressions"], *rates) == approx((80, 12 / 80, 2 / 80, 30 / 80))
    assert brands["Acme"]["p_adjusted"] < 0.05 < brands["Bolt"]["p_adjusted"]
    only = by_segment(shelf, DAY, by=["brand", "model"], metric="revenue", where="brand like 'B%'")
    assert {name: row["change"] for name, row in only.items()} == {"Bolt / default": approx(30 / 80)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": ["brand", "category"]}, "cannot be crossed"),
        ({"by": "item", "metric": "ndcg"}, "describes whole lists"),
        ({"by": "item", "where": "category = 'x'"}, "It may read: dt, model, item_id"),
        ({"by": "query"}, "the tables have no query"),
        ({"top": 0}, "how many rows"),
    ],
)
def test_what_cannot_be_divided_is_refused(shelf, options, message):
    with pytest.raises(rankwh.InputError, match=message):
        rankwh.drilldown(DAY, **options, config=shelf.config)


def test_the_worst_lists_come_first(shelf):
    result = shelf.run("lists", "--date", DAY, "--where", "relevant > 0", "--top", 11, "--format", "json")
    rows = json.loads(result.stdout)
    assert [row["ndcg"] for row in rows] == approx([1 / log2(3)] * 10 + [(1 + 3 / 2) / (3 + 1 / log2(3))])
    assert list(rows[0].items())[:4] == [
        ("request_id", "9:30"),
        ("model", "default"),
        ("query", None),
        ("category", "x"),
    ]
    assert "relevant > 0" in rankwh.lists(DAY, config=shelf.config).notes[-1]
