import json
import statistics

import duckdb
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
from support.project import DAY, Project, nearly, shown
from support.traffic import LAST, ago, built, lists

HITS = [50, 56, 44, 52, 48, 57, 43, 50]
ODD = 'it\'s <!here> "x"'


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Eight steady days. On the ninth v1 collapses, `gone` vanishes and `new` arrives."""
    rows = lists(LAST, 5, category=ODD) + lists(LAST, 50, model="new") + lists(LAST, 0, 20, model="small")
    rows += lists(LAST, 49, model="flat")
    for back, hits in enumerate(HITS, 1):
        rows += lists(ago(back), hits, category=ODD) + lists(ago(back), 50, model="flat")
        rows += lists(ago(back), 50, model="gone") + lists(ago(back), 18, 20, model="small")
    return built(Project(tmp_path_factory.mktemp("alerts")), rows)


def add(project, text):
    return project.settings(f"{project.config.read_text()}\n{text}\n")


def checks(project, span=None, rule="calibrated"):
    return check_days(Selection.open(project.config), span or Span(LAST, LAST), rule)


def totals(rows, column="status"):
    return {row["model"]: row[column] for row in rows if row["dimension"] is None and row["metric"] == "ap"}


def commits(project):
    return sorted((project.warehouse / "commits").iterdir())


def test_the_demo_incident_fires_in_electronics_and_no_other_day_does(own_demo):
    rows = rankwh.alerts(ago(44), LAST, config=own_demo.config)
    assert {row["dt"] for row in rows} == {LAST}
    assert {row["segment"] for row in rows} - {None} == {"electronics"}
    assert {row["model"] for row in rows if row["segment"]} == {"v1", "v2"}


def test_a_day_is_checked_alike_in_any_span(demo):
    assert [row for row in checks(demo, Span(ago(3), LAST)) if row["dt"] == LAST] == nearly(checks(demo))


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
    margin = stats.t.isf(risk / 2, 7) * statistics.stdev(values) * (1 + 1 / 8) ** 0.5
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


def test_a_quiet_day_exits_with_0_and_a_missing_one_with_2(shop):
    assert shop.run("alerts", "--date", ago(1)).exit_code == 0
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
    assert f"Rebuild with `rankwh metrics --date {ago(8)} --to {ago(3)}`" in rows.notes[0]


def test_days_built_before_there_were_surfaces_are_in_no_baseline_and_are_no_days_without_traffic(shop):
    shop.settings(shop.config.read_text() + 'columns = { surface = "category" }\n[surfaces]').build(ago(1), LAST)
    rows = rankwh.alerts(DAY, surface="books", config=shop.config)
    assert rows == []
    assert shop.query(f"select status from daily_alerts where dt = '{DAY}' and model is null") == [
        {"status": "too little history"}
    ]
    assert f"Rebuild with `rankwh metrics --date {ago(8)} --to {ago(2)}`" in rows.notes[-1]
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


def test_bi_tools_see_every_result_and_the_other_tables_stay(shop):
    before = shop.table("daily_segment_metrics")
    for rule in ("calibrated", "three-sigma"):
        rankwh.alerts(DAY, rule=rule, config=shop.config)
    with duckdb.connect(shop.warehouse / "rankwh.duckdb", read_only=True) as client:
        sql = "select rule, status from daily_alerts where dt = ? and model = 'flat' and segment is null group by all"
        assert sorted(client.execute(sql, [DAY]).fetchall()) == [("calibrated", "ok"), ("three-sigma", "firing")]
    assert shop.query("select distinct segment from daily_alerts where model = 'v1' order by 1")[0] == {"segment": ODD}
    assert shop.table("daily_segment_metrics") == before


def test_unchanged_results_are_not_written_again(shop):
    rankwh.alerts(DAY, config=shop.config)
    before = commits(shop)
    rankwh.alerts(DAY, config=shop.config)
    assert commits(shop) == before


def test_days_that_a_build_refreshed_get_their_rows_back(shop):
    def days():
        return {row["dt"] for row in shop.query("select dt from daily_alerts")}

    rankwh.alerts(ago(1), config=shop.config)
    shop.build(ago(1), LAST)
    assert ago(1) not in days()
    rankwh.alerts(DAY, config=shop.config)
    assert {ago(1), LAST} <= days()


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


def test_results_of_a_day_that_was_rebuilt_meanwhile_are_not_saved(shop):
    warehouse = Warehouse.open(rankwh.load_settings(shop.config))
    rows = checks(shop)
    shop.build()
    before = commits(shop)
    alert_table.save(warehouse, "calibrated", rows)
    assert commits(shop) == before


def test_an_earlier_day_that_newly_fires_is_reported_once(project):
    def check(hits):
        """The day before the last gets so many hits, and is rebuilt."""
        project.logs(steady + lists(ago(1), hits), settings='measures = ["ap"]').build(ago(1))
        result = project.run("alerts", "--date", DAY, "--format", "json")
        return result.exit_code, [(row["dt"], row["value"]) for row in json.loads(result.stdout)]

    steady = [row for back in (0, *range(2, 10)) for row in lists(ago(back), 50)]
    built(project, steady + lists(ago(1), 50), settings="")
    assert project.run("alerts", "--date", ago(1)).exit_code == 0
    assert check(5) == (1, [(str(ago(1)), approx(0.05))] * 2)
    assert check(4) == (0, [])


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


def test_a_range_asks_once_for_the_rebuild_of_all_its_days(project):
    built(project, lists(ago(1), 1, 2) + lists(LAST, 1, 2), settings="")
    project.settings('dimensions = ["category"]\n' + project.config.read_text())
    advice = f"Not built: category on {ago(1)} to {DAY}. Rebuild with `rankwh metrics --date {ago(1)} --to {DAY}`."
    assert checks(project, Span(ago(1), LAST)).notes == [advice]


def test_a_day_whose_requests_were_all_rejected_has_lost_its_models_and_needs_no_rebuild(project):
    two_models = shown("r", "a", model="v1") + shown("r", "b", start=2, model="v2")
    built(project, lists(ago(1), 1, 2) + two_models, settings="max_rejected = 1.0")
    assert (totals(checks(project)), checks(project).notes) == ({"v1": "vanished"}, [])
    assert rankwh.drilldown(DAY, config=project.config).notes == [f"ndcg@10 by model: no value on {DAY}."]


def test_three_sigma_does_not_blame_a_minimum_that_it_does_not_have(project):
    built(project, lists(LAST, 1, 2), 'measures = ["bounce_rate"]', alerts='metrics = ["bounce_rate"]')
    notes, remedy = rankwh.alerts(DAY, rule="three-sigma", config=project.config).notes, "lower min_requests"
    assert "No value: v1." in notes and remedy not in " ".join(notes)
    assert remedy in " ".join(rankwh.alerts(DAY, config=project.config).notes)


def test_a_damaged_record_of_what_was_reported_holds_up_no_alert(shop):
    shop.write(f"warehouse/reported/calibrated/{DAY}.json", '[["v1", nu')
    assert shop.run("alerts", "--date", DAY).exit_code == 1


def test_only_the_largest_segments_are_watched_and_the_others_have_not_vanished(project):
    def day(back, sizes):
        return [
            row for name, size in zip("abcd", sizes, strict=True) for row in lists(ago(back), 1, size, category=name)
        ]

    built(project, day(1, [5, 4, 3, 2]) + day(0, [2, 3, 4, 5]), alerts="max_segments = 2\nmin_requests = 1")
    for rule in ("calibrated", "three-sigma"):
        rows = checks(project, rule=rule)
        assert {row["segment"] for row in rows} == {None, "c", "d"}
        assert "Only the 2 largest segments of category are watched." in rows.notes[0]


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


def test_a_metric_of_the_team_is_watched_in_each_total_while_its_definition_holds(project):
    rows = [row for back in range(9) for row in lists(ago(back), 50 if back else 5)]
    built(project, rows, **{"metrics.misses": 'numerator = "clicks = 0"\nbetter = "lower"'})
    (row,) = (row for row in rankwh.alerts(DAY, config=project.config) if row["metric"] == "misses")
    assert (row["segment"], row["kind"], row["value"], row["expected"]) == (None, "rise", approx(0.95), approx(0.5))

    project.settings(project.config.read_text().replace("clicks = 0", "clicks < 2")).build()
    assert [row["status"] for row in checks(project) if row["metric"] == "misses"] == ["too little history"]


def test_a_metric_that_loses_its_value_fires_and_one_that_never_had_any_has_no_row(project):
    rows = [
        row | {"dwell": (2 if nth % 2 else 20) if back and row["click"] else None}
        for back in range(9)
        for nth, row in enumerate(lists(ago(back), 200, 400))
    ]
    built(
        project,
        rows,
        'measures = ["revenue"]',
        **{"metrics.quick": 'numerator = "bounces"\ndenominator = "timed_clicks"'},
    )
    assert "revenue" not in {row["metric"] for row in checks(project)}
    firing = rankwh.alerts(DAY, config=project.config)
    assert [(row["kind"], row["value"]) for row in firing if row["metric"] == "quick"] == [("drop", None)]
    assert "quick" in project.run("prometheus").stdout
    assert project.run("report", "--out", project.folder / "report.html").exit_code == 0


def test_a_day_that_was_published_by_force_is_in_no_baseline(project):
    steady = [row for back in (0, *range(2, 9)) for row in lists(ago(back), 50)]
    settings = built(project, steady + lists(ago(1), 200, 400)).config.read_text()
    project.logs(steady + lists(ago(1), 60)).settings(settings)
    rankwh.metrics(ago(1), force=True, config=project.config)
    rows = checks(project)
    assert totals(rows, "expected") == {"v1": approx(0.5)}
    assert rows.notes[0].startswith(f"{ago(1)} is doubtful, and is left out: it was forced")
