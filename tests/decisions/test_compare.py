"""compare as people use it: from logs, on the command line."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from math import log2

import pytest
from pytest import approx

import rankwh
from support.places import public_data
from support.project import DAY, Project, at, nearly, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

A, B = "旧's", "new"


def clicked(request_id, position, ts=None, **columns):
    return [row | {"click": row["position"] == position} for row in shown(request_id, "xy", ts, **columns)]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    rows = [
        *clicked("1", 1, model=A, user_id="ann", shelf="toys"),
        *clicked("2", 2, model=A, user_id="ann", shelf="图书"),
        *clicked("3", None, model=A, user_id="bob", shelf="toys"),
        *clicked("4", 1, model=B, user_id="cy", shelf="toys"),
        *clicked("5", 2, model=B, user_id="di", shelf="toys"),
        *clicked("6", 1, at(33), model=A, user_id="ann", shelf="toys"),
    ]
    project = Project(tmp_path_factory.mktemp("shop")).logs(rows, settings='dimensions = ["shelf"]')
    project.build(DAY, "2023-07-16")
    return project


@pytest.fixture
def copy(shop, project):
    shutil.copytree(shop.folder, project.folder, dirs_exist_ok=True)
    return project


def test_with_no_date_a_test_is_read_from_its_planned_start_to_the_latest_day(copy):
    assert "as start under [experiment]" in copy.run("compare", A, B).stderr
    copy.settings(f"{copy.config.read_text()}\n[experiment]\nstart = {DAY}")
    assert f"{DAY} to 2023-07-16: {A} served 4 requests" in copy.run("compare", A, B).stdout
    assert f"{DAY}: {A} served 3 requests" in copy.run("compare", A, B, "--to", DAY).stdout


def test_json_has_every_daily_metric_with_its_published_value(shop):
    result = shop.run("compare", A, B, "--date", DAY, "--format", "json")
    rows = {row["metric"]: row for row in json.loads(result.stdout, parse_constant=pytest.fail)}
    assert rows["ndcg@10"]["a"] == approx((1 + 1 / log2(3) + 0) / 3)
    assert rows["ctr"]["difference"] == approx(2 / 4 - 2 / 6)
    assert set(rows["ctr"]) >= {"metric", "a", "b", "difference", "ci_low", "ci_high", "p_value", "p_adjusted"}
    assert rows.pop("retention@30")["a"] is None

    per_user = {name: rows.pop(name) for name in list(rows) if name.endswith("_per_user")}
    assert (per_user["requests_per_user"]["a"], per_user["clicks_per_user"]["b"]) == (3 / 2, 2 / 2)
    assert per_user["dcg@10_per_user"]["a"] == approx((1 + 1 / log2(3)) / 2)
    assert {(row["arm"], row["verdict"]) for row in rows.values()} == {(B, "unclear")}

    published = shop.query(f"select * from daily_metrics where dt = '{DAY}'")
    for arm, model in (("a", A), ("b", B)):
        expected = {row["metric"]: row["value"] for row in published if row["model"] == model}
        assert {metric: row[arm] for metric, row in rows.items()} == approx(expected)


def test_four_users_are_too_few_for_a_verdict(shop):
    result = shop.run("compare", A, B, "--date", DAY)
    assert result.exit_code == 0
    assert result.stdout.startswith("Verdict: Too little data")


def test_a_breakdown_follows_the_totals(shop):
    rows = rankwh.compare(A, B, DAY, by="shelf", config=shop.config)
    assert [(row["segment"], row["a"], row["b"]) for row in rows if row["metric"] == "ctr"] == [
        (None, 2 / 6, 2 / 4),
        ("toys", 1 / 4, 2 / 4),
        ("图书", 1 / 2, None),
    ]


def test_missing_days_and_days_of_one_model_are_named(shop):
    notes = " ".join(rankwh.compare(A, B, DAY, "2023-07-17", config=shop.config).notes)
    assert "only one of the models ran on 2023-07-16" in notes
    assert "2023-07-17 is missing" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([A, "neww"], "Did you mean 'new'?"),
        ([B, B], "Name two different ones"),
        ([A, B, "--by", "shelv"], "Did you mean 'shelf'?"),
        ([A, B, "--by", "Model"], "already split by model"),
        ([A, B, "--split", "10"], "such as 0.1"),
        ([A, B, "--split", "nan"], "such as 0.1"),
        ([A, B, "c", "--split", "0.1"], "shares under [experiment]"),
        ([A, B, "--detect", "2"], "such as 0.02"),
        ([A, B, "--margin", "1"], "such as 0.01"),
        ([A, B, "--arms", "shelv"], "Did you mean 'shelf'?"),
        ([A, B, "--arms", "shelf"], "To compare models, give --arms model"),
        (["toys", "图书", "--arms", "shelf", "--by", "shelf"], "already come from shelf"),
        ([A, B, "--retention-days", "0"], "from 1 to 3,700"),
    ],
)
def test_mistakes_get_a_remedy(shop, arguments, message):
    result = shop.run("compare", *arguments, "--date", DAY)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("command", [["compare", A, B], ["correlate"]])
def test_days_built_under_other_rules_are_refused(copy, command):
    copy.settings(copy.config.read_text() + "\n[grades]\nclick = 2")
    result = copy.run(*command, "--date", DAY, "--to", "2023-07-16")
    assert result.exit_code == 2
    assert "rankwh metrics --date 2023-07-15 --to 2023-07-16" in result.stderr


def test_a_damaged_day_before_the_range_holds_up_no_comparison(project):
    project.logs([row for day in (0, 1) for arm in "ab" for row in clicked(f"{arm}{day}", 1, at(24 * day), model=arm)])
    project.build(DAY, "2023-07-16")
    for file in project.warehouse.glob(f"data/recommendation_metrics/dt={DAY}/*/*.parquet"):
        file.write_bytes(b"")
    assert rankwh.compare("a", "b", "2023-07-16", config=project.config)[0]["a"] == 1


def test_a_dimension_added_since_the_build_asks_for_a_rebuild(copy):
    copy.settings(copy.config.read_text().replace('"shelf"', '"shelf", "city"'))
    with pytest.raises(rankwh.InputError, match="rankwh metrics --date 2023-07-15"):
        rankwh.compare(A, B, DAY, by="city", config=copy.config)


def test_a_measure_that_some_days_lack_is_flagged(copy):
    copy.settings('measures = ["ndcg@3", "hit@1"]\n' + copy.config.read_text())
    rows = rankwh.compare(A, B, DAY, config=copy.config)
    assert not {"ndcg@3", "hit@1"} & {row["metric"] for row in rows}
    assert "Not built: ndcg@3, hit@1 on 2023-07-15. Rebuild with" in " ".join(rows.notes)


def test_dcg_per_user_needs_no_measure_of_its_own(copy):
    copy.settings('measures = ["ap"]\nk = 1\n' + copy.config.read_text()).build()
    rows = {row["metric"]: row for row in rankwh.compare(A, B, DAY, config=copy.config)}
    # In each arm, one of the two users clicked the top item once.
    assert [rows["dcg@1_per_user"][column] for column in ("a", "b", "decides")] == [1 / 2, 1 / 2, True]


def test_a_forced_day_stays_out_of_the_verdict(project):
    def logged(day, requests, position):
        ts = at(24 * day + 9)
        return [
            row
            for nth in range(requests)
            for row in clicked(f"{day}-{nth}", position, ts, model="ab"[nth % 2], user_id=nth)
        ]

    project.logs(logged(0, 40, 1) + logged(1, 400, 2)).build(DAY, "2023-07-16")
    project.logs(logged(0, 40, 1) + logged(1, 40, 2))
    rankwh.metrics("2023-07-16", force=True, config=project.config)
    rows = rankwh.compare("a", "b", DAY, "2023-07-16", retention_days=1, config=project.config)
    found = {row["metric"]: row["a"] for row in rows}
    assert (found["ndcg@10"], found["retention@1"]) == (1, None)
    assert any(note.startswith("2023-07-16 is doubtful, and is left out: it was forced") for note in rows.notes)
    with pytest.raises(rankwh.InputError, match="no day of 2023-07-16 is sound"):
        rankwh.compare("a", "b", "2023-07-16", config=project.config)
    page = rankwh.report(project.folder / "report.html", "2023-07-16", "2023-07-16", config=project.config)
    assert "There is no verdict: no day of 2023-07-16 is sound" in page.read_text(encoding="utf-8")


def test_provisional_days_are_flagged_and_close_no_window(project):
    today = datetime.now(UTC).replace(tzinfo=None, hour=0, minute=0)
    days = [today - timedelta(days=2), today - timedelta(days=1)]
    rows = [row for ts in days for model in "ab" for row in clicked(f"{model}{ts}", 1, ts, model=model, user_id=model)]
    project.logs(rows).build(*days)
    notes = " ".join(rankwh.compare("a", "b", *days, retention_days=1, config=project.config).notes)
    assert (
        f"{days[0].date()} is provisional: events may still arrive for it. Also provisional: {days[1].date()}." in notes
    )
    assert "Retention is unavailable" in notes


def test_open_bandit_click_rates(project):
    project.settings(f"""
        [impressions]
        path = '{public_data("obd")}/*_men.csv.gz'
        [impressions.columns]
        request_id = "filename || ':' || line"
        model = "regexp_extract(filename, '(bts|random)_men', 1)"
        ts = "timestamp"
    """).build("2019-11-24", "2019-11-30")
    rows = rankwh.compare("random", "bts", "2019-11-24", "2019-11-30", one_look=True, config=project.config)
    ctr = next(row for row in rows if row["metric"] == "ctr")
    assert (ctr["a"], ctr["b"]) == approx((0.0046, 0.0069))
    margin = 1.96 * ((0.0046 * 0.9954 + 0.0069 * 0.9931) / 10_000) ** 0.5
    assert (ctr["ci_low"], ctr["ci_high"]) == approx((0.0023 - margin, 0.0023 + margin), abs=1e-6)
    assert "Retention is unavailable: the requests have no user_id." in rows.notes

    project.settings('measures = ["ap"]\n' + project.config.read_text())
    fewer = rankwh.compare("random", "bts", "2019-11-24", "2019-11-30", one_look=True, config=project.config)
    assert [row for row in fewer if row["decides"]] == nearly([row for row in rows if row["decides"]])


def test_a_total_per_user_counts_the_users_to_whom_a_team_metric_never_applied(project):
    # Of each model's four users, two pay 10 under a, and one pays 16 under b.
    paid = {"a": [10, 10, 0, 0], "b": [16, 0, 0, 0]}
    rows = [
        row
        for model, amounts in paid.items()
        for nth, amount in enumerate(amounts)
        for row in shown(
            f"{model}{nth}", "x", model=model, user_id=f"{model}{nth}", purchase=int(amount > 0), revenue=amount
        )
    ]
    sections = {
        "metrics.order_value": 'numerator = "case when purchases > 0 then revenue end"',
        "experiment": 'decide = ["order_value_per_user"]',
    }
    project.logs(rows, **sections).build()
    figures = {row["metric"]: (row["a"], row["b"]) for row in rankwh.compare("a", "b", DAY, config=project.config)}
    assert (figures["order_value"], figures["order_value_per_user"]) == ((10, 16), (5, 4))
