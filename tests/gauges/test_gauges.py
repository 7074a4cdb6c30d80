import subprocess
from datetime import UTC

import pytest
from prometheus_client.parser import text_string_to_metric_families
from pytest import approx

import rankwh
from support.places import ROOT
from support.project import DAY, Project, at, event, shown
from support.traffic import LAST, ago, built, lists

pytestmark = pytest.mark.usefixtures("no_catalog")

TAKEN = ("checks", "model_ndcg", "team_checks", "update_failed")


def samples(text, name, *labels):
    families = {family.name: family for family in text_string_to_metric_families(text)}
    found = families[f"recommendation_{name}"].samples
    values = {tuple(sample.labels[label] for label in labels): sample.value for sample in found}
    assert len(values) == len(found)
    return values


def lint(tool, text):
    result = subprocess.run([tool("promtool"), "check", "metrics"], input=text.encode(), capture_output=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def text(demo):
    return demo.run("prometheus").stdout


@pytest.mark.parametrize(("name", "metric"), [("ndcg", "ndcg@10"), ("map", "ap"), ("bounce_rate", "bounce_rate")])
def test_gauges_equal_the_latest_days_tables(demo, text, name, metric):
    where = f"where dt = '{DAY}' and metric = '{metric}'"
    segments = {
        (row["model"], row["segment"]): row["value"] for row in demo.query(f"from daily_segment_metrics {where}")
    }
    totals = {(row["model"],): row["value"] for row in demo.query(f"from daily_metrics {where}")}
    assert samples(text, name, "model", "category") == approx(segments)
    assert samples(text, f"model_{name}", "model") == approx(totals)


def test_the_incident_shows_as_a_drop(text):
    alerts = samples(text, "alert", "model", "segment", "metric", "kind")
    assert alerts["v1", "electronics", "ndcg@10", "drop"] == 1
    assert samples(text, "checks", "surface", "status")["search", "firing"] == len(alerts)


def test_promtool_accepts_the_gauges_and_passes_the_rules_tests(text, tool):
    lint(tool, text)
    tests = ROOT / "docs" / "monitoring" / "rules_test.yml"
    result = subprocess.run([tool("promtool"), "test", "rules", tests], capture_output=True)
    assert result.returncode == 0, result.stderr


def test_the_smallest_models_and_segments_are_pooled(project):
    rows = lists(LAST, 5, 10, category="a") + lists(LAST, 1, 6, category="(other)")
    rows += lists(LAST, 3, 3, category="b") + lists(LAST, 0, 1, category="c")
    rows += lists(LAST, 2, 2, model="v2", category="a") + lists(LAST, 0, 1, model="v3", category="a")
    text = built(project, rows, prometheus="max_segments = 2\nmax_models = 1").run("prometheus").stdout
    expected = {("v1", "a"): 5 / 10, ("v1", "(other)"): 4 / 10, ("(other)", "a"): 2 / 3}
    assert samples(text, "ndcg", "model", "category") == approx(expected)
    assert samples(text, "model_requests", "model") == {("v1",): 20, ("(other)",): 3}


def test_any_text_is_a_label_value_and_any_dimension_has_a_label_name(project, tool):
    odd = 'a"b\\c\nd} 1 手机'
    rows = lists(LAST, 1, 2, category=odd) + lists(LAST, 1, 1, category="x" * 300)
    rows = [row | {"类目": "y", "Job": "z"} for row in rows + lists(LAST, 0, 1, category="x" * 301)]
    names = 'dimensions = ["category", "类目", "Job"]'
    text = rankwh.prometheus(config=built(project, rows, names, prometheus=names).config)
    expected = {(odd, "y", "z"): 0.5, ("x" * 200, "y", "z"): 0.5}
    assert samples(text, "ndcg", "category", "dimension_2", "dimension_3") == expected
    lint(tool, text)


@pytest.fixture(scope="module")
def plain(tmp_path_factory, no_catalog):
    own = {f"metrics.{name}": f'numerator = "clicks * {nth}"' for nth, name in enumerate(TAKEN, 1)}
    return built(Project(tmp_path_factory.mktemp("plain")), lists(LAST, 1, 4), 'measures = ["bounce_rate"]', **own)


def test_without_dimensions_the_model_is_the_only_label(plain, tmp_path):
    plain.run("prometheus", "--out", file := tmp_path / "rankwh.prom")
    assert 'recommendation_ndcg{model="v1"} 0.25\n' in file.read_text()
    assert samples(file.read_text(), "bounce_rate") == {}


def test_a_metric_of_the_team_never_takes_the_name_of_another_gauge(plain, tool):
    text = rankwh.prometheus(config=plain.config)
    assert [samples(text, f"team_{name}", "model")["v1",] for name in TAKEN] == [1 / 4, 2 / 4, 3 / 4, 4 / 4]
    assert samples(text, "model_ndcg", "model") == {("v1",): 1 / 4}
    lint(tool, text)


def test_out_follows_a_link_and_a_mistake_names_the_file_asked_for(plain, project):
    link, missing = project.folder / "link.prom", project.folder / "collector" / "rankwh.prom"
    link.symlink_to(target := project.write("rankwh.prom", "old"))
    plain.run("prometheus", "--out", link)
    assert samples(target.read_text(), "model_ndcg") == {(): 0.25}
    for out, message in [(missing, f"cannot write {missing}: "), (project.folder, f"{project.folder} is not a file")]:
        result = plain.run("prometheus", "--out", out)
        assert result.exit_code == 2 and message in result.stderr


def test_freshness_is_that_of_the_published_day_and_a_type_of_event_that_has_stopped_keeps_its_last_time(project):
    def seconds(time):
        return time.replace(tzinfo=UTC).timestamp()

    old, new = at(9 - 5 * 24), at(9)
    impressions = shown("old", "a", old) + shown("next", "a", at(9 - 4 * 24)) + shown("new", "a", new)
    project.logs(impressions, [event("click", "a", "old", old), event("purchase", "a", "new", new, value=1)])
    # The logs reach further than the first day, which ends at midnight.
    for day, reach in [(ago(5), at(-4 * 24)), (LAST, new)]:
        project.build(day)
        text = rankwh.prometheus(config=project.config)
        assert samples(text, "data_timestamp_seconds") == {(): seconds(reach)}
    assert samples(text, "event_timestamp_seconds", "event_type")["click",] == seconds(old)
