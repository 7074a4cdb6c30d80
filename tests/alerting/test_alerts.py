import json
import shutil
import statistics

import pytest
from filelock import FileLock
from pytest import approx
from scipy import stats

import rankwh
from rankwh.alerting import alert_table
from rankwh.alerting.checks import check_days
from rankwh.package.days import Span
from rankwh.selection.selection import Selection
from rankwh.warehouse import Warehouse
from rankwh.warehouse.place import LOCK
from support.project import DAY, Project, at, nearly, shown
from support.traffic import LAST, ago, built, lists

pytestmark = pytest.mark.usefixtures("no_catalog")

HITS = [50, 56, 44, 52, 48, 57, 43, 50, 50]
ODD = 'it\'s <!here> "x"'


def logged(hits_on=None):
    """Nine steady days. On the tenth v1 collapses, `gone` vanishes and `new` arrives."""
    rows = lists(LAST, 5, category=ODD) + lists(LAST, 50, model="new") + lists(LAST, 0, 20, model="small")
    rows += lists(LAST, 49, model="flat")
    for back, hits in enumerate(HITS, 1):
        rows += lists(ago(back), (hits_on or {}).get(back, hits), category=ODD) + lists(ago(back), 50, model="flat")
        rows += lists(ago(back), 50, model="gone") + lists(ago(back), 18, 20, model="small")
    return rows


@pytest.fixture(scope="module")
def template(tmp_path_factory, no_catalog):
    settings = 'measures = ["bounce_rate"]\ndimensions = ["category"]'
    return built(Project(tmp_path_factory.mktemp("alerts")), logged(), settings)


def add(project, text):
    return project.settings(f"{project.config.read_text()}\n{text}\n")


def checks(project, span=None, rule="calibrated"):
    return check_days(Selection.open(project.config), span or Span(LAST, LAST), rule)


def totals(rows, column="status"):
    return {row["model"]: row[column] for row in rows if row["dimension"] is None and row["metric"] == "ap"}


def commits(project):
    return sorted((project.warehouse / "commits").iterdir())


def test_a_day_is_checked_alike_in_any_span(template):
    assert [row for row in checks(template, Span(ago(3), LAST)) if row["dt"] == LAST] == nearly(checks(template))


def test_each_series_gets_its_status(template):
    assert totals(checks(template)) == {
        "v1": "firing",
        "flat": "ok",
        "new": "too little history",
        "small": "too few requests",
        "gone": "vanished",
    }


def test_the_false_alarms_are_shared_among_the_series_that_are_judged(template):
    # v1 and flat have two metrics in a segment and in total, and the traffic is one more total.
    risk = 0.02 * 4 / (2 * 2 + 4 * (2 * 2 + 1))
    values = [hits / 100 for hits in HITS]
    margin = stats.t.isf(risk / 2, 8) * statistics.stdev(values) * (1 + 1 / 9) ** 0.5
    lower = totals(checks(template), "lower")
    assert lower["v1"] == approx(0.5 - margin)
    assert lower["flat"] == approx(0.5 - stats.norm.isf(risk / 2) * (0.5 * 0.5 / 100) ** 0.5)


def test_three_sigma_has_no_minimum_and_no_mercy_on_a_flat_history(template):
    rows = checks(template, rule="three-sigma")
    values = [hits / 100 for hits in HITS[:7]]
    assert totals(rows, "upper")["v1"] == approx(statistics.mean(values) + 3 * statistics.pstdev(values))
    assert {model for model, status in totals(rows).items() if status == "firing"} == {"v1", "flat", "small"}


def test_json_has_the_firing_series_and_the_notes_the_rest(shop):
    result = shop.run("alerts", "--date", DAY, "--format", "json")
    rows = json.loads(result.stdout)
    assert result.exit_code == 1
    assert list(rows[0]) == [
        "dt",
        "model",
        "dimension",
        "segment",
        "metric",
        "value",
        "expected",
        "lower",
        "upper",
        "kind",
        "since",
    ]
    assert [(row["segment"], row["metric"]) for row in rows] == [(s, m) for s in (None, ODD) for m in ("ndcg@10", "ap")]
    for note in ("4 of 9 checks fired", "days): new.", "no value): small.", "none now): gone."):
        assert note in result.stderr


def test_a_missing_day_exits_with_2(shop):
    missing = shop.run("alerts", "--date", "2023-07-16")
    assert missing.exit_code == 2
    assert "nothing is published for 2023-07-16" in missing.stderr


def test_a_gap_in_the_baseline_is_named(shop):
    next((shop.warehouse / "commits").glob(f"{ago(3)}_*")).unlink()
    assert f"{ago(3)} is missing: no build has published it." in checks(shop).notes
    assert totals(checks(shop))["v1"] == "firing"
    assert totals(checks(shop, rule="three-sigma"))["v1"] == "too little history"


def test_days_under_other_rules_are_neither_checked_nor_in_a_baseline(shop):
    add(shop, "[grades]\nclick = 2")
    assert "Rebuild with `rankwh metrics --date 2023-07-15`" in shop.run("alerts", "--date", DAY).stderr
    shop.build(ago(2), LAST)
    rows = checks(shop)
    assert totals(rows)["v1"] == "too little history"
    assert f"Rebuild with `rankwh metrics --date {ago(9)} --to {ago(3)}`" in rows.notes[0]


def test_days_built_before_there_were_surfaces_are_in_no_baseline_and_are_no_days_without_traffic(shop):
    shop.settings(shop.config.read_text() + 'columns = { surface = "category" }\n[surfaces]').build(ago(1), LAST)
    rows = rankwh.alerts(DAY, surface="books", config=shop.config)
    assert rows == []
    assert shop.query(f"select status from daily_alerts where dt = '{DAY}' and model is null") == [
        {"status": "too little history"}
    ]
    assert f"Rebuild with `rankwh metrics --date {ago(9)} --to {ago(2)}`" in rows.notes[-1]
    assert rankwh.drilldown(DAY, by="model", surface="books", config=shop.config).notes[0].endswith(f" on {ago(1)}.")


def test_the_settings_choose_metrics_volume_and_the_start_of_history(shop):
    add(shop, '[alerts]\nmetrics = ["MAP"]\nmin_requests = 20')
    assert {row["metric"] for row in checks(shop)} == {"ap"}
    assert totals(checks(shop))["small"] == "firing"
    add(shop, f"since = {ago(6)}")
    assert totals(checks(shop))["v1"] == "too little history"


def test_a_metric_that_is_not_built_is_refused(shop):
    result = add(shop, '[alerts]\nmetrics = ["ctr"]').run("alerts", "--date", DAY)
    assert result.exit_code == 2
    assert "Add it to `measures`" in result.stderr


def test_each_rule_saves_its_results_once_and_the_other_tables_stay(shop):
    before = shop.table("daily_segment_metrics")
    for rule in ("calibrated", "three-sigma"):
        rankwh.alerts(DAY, rule=rule, config=shop.config)
    saved = shop.query(f"from daily_alerts where dt = '{DAY}' and metric = 'ap'")
    flat = sorted((row["rule"], row["status"]) for row in saved if row["model"] == "flat" and not row["segment"])
    assert flat == [("calibrated", "ok"), ("three-sigma", "firing")]
    assert {row["segment"] for row in saved if row["model"] == "v1"} == {None, ODD}
    assert shop.table("daily_segment_metrics") == before

    written = commits(shop)
    rankwh.alerts(DAY, config=shop.config)
    assert commits(shop) == written


def test_a_running_build_does_not_hold_up_the_alerts(shop):
    with FileLock(shop.warehouse / "writer.lock"):
        result = shop.run("alerts", "--date", DAY)
    assert result.exit_code == 1
    assert "daily_alerts was not updated" in result.stderr


def test_a_warehouse_that_cannot_be_written_still_gives_alerts(shop):
    # Permissions do not bind root; a folder in the way of the lock binds everyone.
    (shop.warehouse / LOCK).unlink(missing_ok=True)
    (shop.warehouse / LOCK).mkdir()
    result = shop.run("alerts", "--date", DAY)
    assert result.exit_code == 1
    assert "daily_alerts was not updated: cannot write" in result.stderr


def test_a_day_that_is_rebuilt_is_checked_again_and_what_newly_fires_on_it_is_reported_once(shop):
    def rebuild(hits):
        shop.write("impressions.csv", logged({2: hits}))
        shop.build(ago(2))

    def check():
        result = shop.run("alerts", "--date", ago(1), "--format", "json")
        return result.exit_code, {(row["dt"], row["value"]) for row in json.loads(result.stdout)}

    def saved():
        return {row["dt"] for row in shop.query("select dt from daily_alerts")}

    assert shop.run("alerts", "--date", ago(2)).exit_code == 0
    warehouse, stale = Warehouse.open(rankwh.load_settings(shop.config)), checks(shop, Span(ago(2), ago(2)))
    rebuild(5)
    # The rebuild empties the day's rows, and results from before it do not come back.
    alert_table.save(warehouse, "calibrated", stale)
    assert ago(2) not in saved()
    assert check() == (1, {(str(ago(2)), 0.05)})
    assert {ago(2), ago(1)} <= saved()
    rebuild(4)
    assert check() == (0, set())


def test_a_range_whose_last_days_are_missing_is_refused(shop):
    for command in (["alerts"], ["report", "--out", shop.folder / "report.html"]):
        result = shop.run(*command, "--date", DAY, "--to", "2023-07-17")
        assert result.exit_code == 2
        assert "rankwh metrics --date 2023-07-16 --to 2023-07-17" in result.stderr


def test_a_dimension_that_the_day_lacks_asks_for_a_rebuild(shop):
    settings = shop.config.read_text()
    shop.settings(settings.replace('dimensions = ["category"]', "")).build()
    shop.settings(settings)
    advice = f"Not built: category on {DAY}. Rebuild with `rankwh metrics --date {DAY}`."
    assert advice in checks(shop).notes
    result = shop.run("prometheus")
    assert advice in result.stderr
    assert 'recommendation_ndcg{model="v1"} 0.05\n' in result.stdout


def test_a_range_asks_once_for_the_rebuild_of_all_its_days(shop):
    shop.settings(shop.config.read_text().replace('["category"]', '["category", "shelf"]'))
    advice = f"Not built: shelf on {ago(1)} to {DAY}. Rebuild with `rankwh metrics --date {ago(1)} --to {DAY}`."
    assert checks(shop, Span(ago(1), LAST)).notes == [advice]


def test_three_sigma_does_not_blame_a_minimum_that_it_does_not_have(shop):
    add(shop, '[alerts]\nmetrics = ["bounce_rate"]\nmin_requests = 1_000')
    notes, remedy = rankwh.alerts(DAY, rule="three-sigma", config=shop.config).notes, "lower min_requests"
    assert "No value: flat, new, small, v1." in notes and remedy not in " ".join(notes)
    assert remedy in " ".join(rankwh.alerts(DAY, config=shop.config).notes)


def test_a_damaged_record_of_what_was_reported_holds_up_no_alert(shop):
    shop.write(f"warehouse/reported/calibrated/{DAY}.json", '[["v1", nu')
    assert shop.run("alerts", "--date", DAY).exit_code == 1


def test_only_the_largest_segments_are_watched_and_the_others_have_not_vanished(shop):
    add(shop, "[alerts]\nmax_segments = 3\nmin_requests = 1")
    for rule in ("calibrated", "three-sigma"):
        rows = checks(shop, rule=rule)
        assert {row["model"] for row in rows if row["segment"]} == {"flat", "new", "v1"}
        assert "Only the 3 largest segments of category are watched." in rows.notes[0]


def test_the_settings_may_name_requests(shop):
    add(shop, '[alerts]\nmetrics = ["Requests"]')
    assert {(row["dimension"], row["metric"]) for row in checks(shop)} == {(None, "requests")}
    assert checks(shop).notes == []


@pytest.mark.parametrize(
    ("holidays", "message"),
    [
        ("2023-12-25", "write a list of days"),
        ('["Christmas"]', "'Christmas' is not a date"),
        ('["2023-12-26 to 2023-12-24"]', "Swap the dates"),
    ],
)
def test_a_holiday_that_is_no_day_is_refused(shop, holidays, message):
    result = add(shop, f"[alerts]\nholidays = {holidays}").run("alerts", "--date", DAY)
    assert result.exit_code == 2
    assert "holidays" in result.stderr and message in result.stderr


def test_a_day_that_was_published_by_force_is_in_no_baseline(shop):
    shop.write("impressions.csv", lists(ago(1), 60, category=ODD))
    rankwh.metrics(ago(1), force=True, config=shop.config)
    rows = checks(shop)
    assert totals(rows, "expected")["v1"] == approx(0.5)
    assert rows.notes[0].startswith(f"{ago(1)} is doubtful, and is left out: it was forced")


@pytest.fixture(scope="module")
def team(tmp_path_factory, no_catalog):
    """On the last day, few click and no dwell is logged. Every request of the second day is rejected."""
    rows = [
        row | {"dwell": (2 if nth % 2 else 20) if back and row["click"] else None}
        for back in (*range(8), 9)
        for nth, row in enumerate(lists(ago(back), 200 if back else 20, 400))
    ]
    rows += shown("r", "a", at(-8 * 24), model="v1") + shown("r", "b", at(-8 * 24), start=2, model="v2")
    settings = """measures = ["revenue"]
        dimensions = ["category"]
        max_rejected = 1.0
        metrics.misses = { numerator = "clicks = 0", better = "lower" }
        metrics.quick = { numerator = "bounces", denominator = "timed_clicks" }"""
    return built(Project(tmp_path_factory.mktemp("team")), rows, settings)


def test_a_day_whose_requests_were_all_rejected_has_lost_its_models_and_needs_no_rebuild(team):
    rows = checks(team, Span(ago(8), ago(8)))
    assert (totals(rows), rows.notes) == ({"v1": "vanished"}, [])
    assert rankwh.drilldown(ago(8), config=team.config).notes == [f"ndcg@10 by category: no value on {ago(8)}."]


def test_a_metric_of_the_team_is_watched_in_each_total_while_its_definition_holds(team, project):
    (row,) = (row for row in checks(team) if row["metric"] == "misses")
    assert (row["segment"], row["kind"], row["value"], row["expected"]) == (None, "rise", approx(0.95), approx(0.5))

    shutil.copytree(team.folder, project.folder, dirs_exist_ok=True)
    project.settings(project.config.read_text().replace("clicks = 0", "clicks < 2")).build()
    assert [row["status"] for row in checks(project) if row["metric"] == "misses"] == ["too little history"]


def test_a_metric_that_loses_its_value_fires_and_one_that_never_had_any_has_no_row(team, tmp_path):
    assert "revenue" not in {row["metric"] for row in checks(team)}
    firing = rankwh.alerts(DAY, config=team.config)
    assert [(row["kind"], row["value"]) for row in firing if row["metric"] == "quick"] == [("drop", None)]
    assert 'kind="drop",metric="quick"' in team.run("prometheus").stdout
    assert team.run("report", "--out", tmp_path / "report.html").exit_code == 0
