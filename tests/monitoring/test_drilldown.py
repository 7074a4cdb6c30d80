import json
from math import log2

import pytest
from pytest import approx

import rankwh
from support.project import DAY, Project, nearly, shown
from support.traffic import LAST, ago, built, lists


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
        f"from recommendation_metrics where dt = '{DAY}' group by category order by category"
    )
    rows = sorted(rankwh.drilldown(DAY, config=demo.config), key=lambda row: row["segment"])
    assert [{column: row[column] for column in plain.columns} for row in rows] == nearly(plain)


@pytest.mark.parametrize(("metric", "by"), [("ndcg@10", "category"), ("bounce_rate", "CATEGORY"), ("revenue", "model")])
def test_the_parts_add_up_to_the_change_of_the_total(demo, metric, by):
    def total(first, last):
        where = f"metric = '{metric}' and dt between '{first}' and '{last}'"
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
    built(project, lists(ago(57), 1, 2) + lists(ago(1), 1, 2) + lists(LAST, 2, 2))
    for file in project.warehouse.glob(f"data/*/dt={ago(57)}/*/*.parquet"):
        file.write_text("not Parquet")
    assert by_segment(project, LAST)["books"]["change"] == approx(0.5)
    assert 'recommendation_model_ndcg{model="v1"} 1.0' in rankwh.prometheus(config=project.config)
