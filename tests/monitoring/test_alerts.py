import json
import shutil
import socket
import statistics
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import duckdb
import pytest
from filelock import FileLock
from pytest import approx
from scipy import stats

import rankwh
from rankwh.days import Span
from rankwh.monitoring import alert_table
from rankwh.monitoring.checks import check_days
from rankwh.warehouse import Warehouse
from support.project import DAY, Project, nearly, shown
from support.traffic import LAST, ago, built, lists

HITS = [50, 56, 44, 52, 48, 57, 43, 50]
ODD = 'it\'s <!here> "x"'
SECRET = "T0KEN-of-the-hook"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Eight steady days. On the ninth v1 collapses, `gone` vanishes and `new` arrives."""
    rows = lists(LAST, 5, category=ODD) + lists(LAST, 50, model="new") + lists(LAST, 0, 20, model="small")
    rows += lists(LAST, 49, model="flat")
    for back, hits in enumerate(HITS, 1):
        rows += lists(ago(back), hits, category=ODD) + lists(ago(back), 50, model="flat")
        rows += lists(ago(back), 5, 10, model="gone") + lists(ago(back), 18, 20, model="small")
    return built(Project(tmp_path_factory.mktemp("alerts")), rows)


@pytest.fixture
def week(template, project):
    shutil.copytree(template.folder, project.folder, dirs_exist_ok=True)
    return project


def add(project, text):
    return project.settings(f"{project.config.read_text()}\n{text}\n")


def checks(project, span=None, rule="calibrated"):
    return check_days(Warehouse.open(rankwh.load_settings(project.config)), span or Span(LAST, LAST), rule)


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
    series = 2 * 2 * 2  # v1 and flat, in total and in a segment, on two metrics
    values = [hits / 100 for hits in HITS]
    margin = stats.t.isf(0.01 / series / 2, 7) * statistics.stdev(values) * (1 + 1 / 8) ** 0.5
    lower = totals(checks(template), "lower")
    assert lower["v1"] == approx(0.5 - margin)
    assert lower["flat"] == approx(0.5 - stats.norm.isf(0.01 / series / 2) * (0.5 * 0.5 / 100) ** 0.5)


def test_three_sigma_has_no_minimum_and_no_mercy_on_a_flat_history(template):
    rows = checks(template, rule="three-sigma")
    values = [hits / 100 for hits in HITS[:7]]
    assert totals(rows, "upper")["v1"] == approx(statistics.mean(values) + 3 * statistics.pstdev(values))
    assert {model for model, status in totals(rows).items() if status == "firing"} == {"v1", "flat", "small"}


def test_json_has_the_firing_series_and_the_notes_the_rest(week):
    result = week.run("alerts", "--date", DAY, "--format", "json")
    rows = json.loads(result.stdout)
    assert result.exit_code == 1
    assert list(rows[0]) == ["dt", "model", "dimension", "segment", "metric", "value", "expected", "lower", "upper"]
    assert [(row["segment"], row["metric"]) for row in rows] == [(s, m) for s in (None, ODD) for m in ("ndcg@10", "ap")]
    for note in ("4 of 8 checks fired", "days): new.", "no value): small.", "none now): gone."):
        assert note in result.stderr


def test_a_quiet_day_exits_with_0_and_a_missing_one_with_2(week):
    assert week.run("alerts", "--date", ago(1)).exit_code == 0
    missing = week.run("alerts", "--date", "2023-07-16")
    assert missing.exit_code == 2
    assert "nothing is published for 2023-07-16" in missing.stderr


def test_a_gap_in_the_baseline_is_named(week):
    next((week.warehouse / "commits").glob(f"{ago(3)}_*")).unlink()
    assert f"Missing from the warehouse: {ago(3)}." in checks(week).notes
    assert totals(checks(week))["v1"] == "firing"
    assert totals(checks(week, rule="three-sigma"))["v1"] == "too little history"


def test_days_under_other_rules_are_neither_checked_nor_in_a_baseline(week):
    add(week, "[grades]\nclick = 2")
    assert "Rebuild with `rankwh metrics --date 2023-07-15`" in week.run("alerts", "--date", DAY).stderr
    week.build(ago(2), LAST)
    rows = checks(week)
    assert totals(rows)["v1"] == "too little history"
    assert f"Rebuild with `rankwh metrics --date {ago(8)} --to {ago(3)}`" in rows.notes[0]


def test_the_settings_choose_metrics_volume_and_the_start_of_history(week):
    add(week, '[alerts]\nmetrics = ["MAP"]\nmin_requests = 20')
    assert {row["metric"] for row in checks(week)} == {"ap"}
    assert totals(checks(week))["small"] == "firing"
    add(week, f"since = {ago(6)}")
    assert totals(checks(week))["v1"] == "too little history"


def test_a_metric_that_is_not_built_is_refused(week):
    result = add(week, '[alerts]\nmetrics = ["ctr"]').run("alerts", "--date", DAY)
    assert result.exit_code == 2
    assert "Add it to `measures`" in result.stderr


def test_bi_tools_see_every_result_and_the_other_tables_stay(week):
    before = week.table("daily_segment_metrics")
    for rule in ("calibrated", "three-sigma"):
        rankwh.alerts(DAY, rule=rule, config=week.config)
    with duckdb.connect(week.warehouse / "rankwh.duckdb", read_only=True) as client:
        sql = "select rule, status from daily_alerts where dt = ? and model = 'flat' and segment is null group by all"
        assert sorted(client.execute(sql, [DAY]).fetchall()) == [("calibrated", "ok"), ("three-sigma", "firing")]
    assert week.query("select distinct segment from daily_alerts where model = 'v1' order by 1")[0] == {"segment": ODD}
    assert week.table("daily_segment_metrics") == before


def test_unchanged_results_are_not_written_again(week):
    rankwh.alerts(DAY, config=week.config)
    before = commits(week)
    rankwh.alerts(DAY, config=week.config)
    assert commits(week) == before


def test_days_that_a_build_refreshed_get_their_rows_back(week):
    def days():
        return {row["dt"] for row in week.query("select dt from daily_alerts")}

    rankwh.alerts(ago(1), config=week.config)
    week.build(ago(1), LAST)
    assert ago(1) not in days()
    rankwh.alerts(DAY, config=week.config)
    assert {ago(1), LAST} <= days()


def test_a_running_build_does_not_hold_up_the_alerts(week):
    with FileLock(week.warehouse / "writer.lock"):
        result = week.run("alerts", "--date", DAY)
    assert result.exit_code == 1
    assert "daily_alerts was not updated" in result.stderr


def test_a_warehouse_that_cannot_be_written_still_gives_alerts(week):
    # Permissions do not bind root; a file in the way of the staging folder binds everyone.
    (week.warehouse / ".staging").touch()
    result = week.run("alerts", "--date", DAY)
    assert result.exit_code == 1
    assert "daily_alerts was not updated: cannot write" in result.stderr


def test_results_of_a_day_that_was_rebuilt_meanwhile_are_not_saved(week):
    warehouse = Warehouse.open(rankwh.load_settings(week.config))
    rows = checks(week)
    week.build()
    before = commits(week)
    alert_table.save(warehouse, "calibrated", rows)
    assert commits(week) == before


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status, SECRET)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *line):
        pass


@pytest.fixture
def hook():
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.posts, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_the_webhook_gets_what_fired_and_no_file_gets_its_address(week, hook):
    add(week, f'[alerts]\nwebhook = "{hook.url}"').build()
    week.run("alerts", "--date", ago(1))
    assert hook.posts == []
    result = week.run("alerts", "--date", DAY, "--format", "json")
    (post,) = hook.posts
    assert post["alerts"] == json.loads(result.stdout)
    assert "v1 in category it's &lt;!here&gt;" in post["text"]
    assert SECRET not in str([week.table("runs"), week.table("daily_alerts"), rankwh.load_settings(week.config)])


@pytest.mark.parametrize("status", [302, 500])
def test_a_refused_post_is_a_warning_without_the_address(week, hook, monkeypatch, status):
    hook.status = status
    monkeypatch.setenv("RANKWH_WEBHOOK", hook.url)
    result = week.run("alerts", "--date", DAY)
    assert result.exit_code == 1
    assert f"did not take the alerts (HTTP {status})" in result.stderr
    assert SECRET not in result.output


def test_a_webhook_that_is_down_or_misspelled_stays_secret(week, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RANKWH_WEBHOOK", f"http://127.0.0.1:{deaf.getsockname()[1]}/{SECRET}")
        down = week.run("alerts", "--date", DAY)
    monkeypatch.setenv("RANKWH_WEBHOOK", SECRET)
    in_variable = week.run("alerts", "--date", DAY)
    in_file = add(week, f'[alerts]\nwebhook = ["{SECRET}"]').run("alerts", "--date", DAY)
    assert "ConnectionRefusedError" in down.stderr
    assert [result.exit_code for result in (down, in_variable, in_file)] == [1, 2, 2]
    assert SECRET not in down.output + in_variable.output + in_file.output


def test_an_earlier_day_that_newly_fires_is_reported_once(project, hook, monkeypatch):
    def check(hits):
        """The day before the last gets so many hits, and is rebuilt."""
        project.logs(steady + lists(ago(1), hits), settings='measures = ["ap"]').build(ago(1))
        result = project.run("alerts", "--date", DAY, "--format", "json")
        return result.exit_code, [(row["dt"], row["value"]) for row in json.loads(result.stdout)]

    steady = [row for back in (0, *range(2, 10)) for row in lists(ago(back), 50)]
    built(project, steady + lists(ago(1), 50), settings="")
    monkeypatch.setenv("RANKWH_WEBHOOK", hook.url)
    assert project.run("alerts", "--date", ago(1)).exit_code == 0
    assert check(5) == (1, [(str(ago(1)), approx(0.05))] * 2)
    assert check(4) == (0, [])
    assert [len(post["alerts"]) for post in hook.posts] == [2]


def test_a_range_whose_last_days_are_missing_is_refused(week):
    for command in (["alerts"], ["report", "--out", week.folder / "report.html"]):
        result = week.run(*command, "--date", DAY, "--to", "2023-07-17")
        assert result.exit_code == 2
        assert "rankwh metrics --date 2023-07-16 --to 2023-07-17" in result.stderr


def test_a_dimension_that_the_day_lacks_asks_for_a_rebuild(week):
    settings = week.config.read_text()
    week.settings(settings.replace('dimensions = ["category"]', "")).build()
    week.settings(settings)
    advice = f"Not built: category on {DAY}. Rebuild with `rankwh metrics --date {DAY}`."
    assert advice in checks(week).notes
    result = week.run("prometheus")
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
    assert "No value: v1." in rankwh.alerts(DAY, rule="three-sigma", config=project.config).notes


def test_a_damaged_record_of_what_was_reported_holds_up_no_alert(week):
    week.write(f"warehouse/reported/calibrated/{DAY}.json", '[["v1", nu')
    assert week.run("alerts", "--date", DAY).exit_code == 1
