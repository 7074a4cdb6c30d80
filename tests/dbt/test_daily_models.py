"""The runner's own model files under real dbt give the runner's tables, which the reference has checked."""

import pytest

import rankwh
from support.dbt import Dbt
from support.places import FIXTURES
from support.project import DAY, Project, assert_same_tables, at, nearly, shown
from support.tangled import FIRST_DAY, LAST_DAY
from support.tangled_shop import MISSING, VARIABLES, build_with_the_runner, load, tangled_shop
from support.visits import Visits
from support.warehouses import DuckDB, Postgres

pytestmark = pytest.mark.engines


def with_plain_numbers(rows):
    """Trino spells an attribute's value of 4 as 4.0E0."""
    return [
        row | {"value": str(float(row["value"]))} if row.get("attribute") == "length" and row["value"] else row
        for row in rows
    ]


def test_dbt_builds_the_runners_tables_from_recent_logs_and_pull_gives_its_verdict(warehouse, tmp_path):
    dbt = Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt", warehouse)
    dbt.set_vars(**VARIABLES, items="{{ target.schema }}.raw_items")
    logs = tangled_shop(requests=200)

    # The first run comes too early for most events, and sees a model and a rejected row that the logs later lose.
    early = logs | {"events": [row for row in logs["events"] if str(row["ts"]) < "2023-07-17 03"]}
    gone = {"request_id": "gone", "model": "gone", "item_id": "gone", "position": 1, "ts": at(24 * 3 + 9)}
    early["impressions"] = [*logs["impressions"], gone, gone | {"request_id": "low", "position": 0}]
    load(warehouse, early, MISSING)
    dbt.run("run", variables={"last_final_day": FIRST_DAY})
    assert dbt.rows("select count(*) as found from daily_exposure where model = 'gone'") == [{"found": 1}]

    # The first day is final, so the second run leaves it alone. Nor does it read what the logs have of a year ago.
    old = {name: [*logs[name], logs[name][0] | {"ts": at(-24 * 365)}] for name in ("impressions", "events")}
    load(warehouse, logs | old, MISSING)
    dbt.set_vars(**{name: f"{{{{ target.schema }}}}.raw_{name}_by_day" for name in old}, partition_date="logged_on")
    with warehouse.partitioned("raw_impressions"), warehouse.partitioned("raw_events"):
        dbt.run("build")
    assert sum(status == "pass" for status, _ in dbt.results().values()) >= 12
    assert [str(row["dt"]) for row in dbt.rows("select min(dt) as dt from int_rankwh__logged_days where is_open")] == [
        DAY
    ]
    runner = build_with_the_runner(Project(tmp_path / "runner"), logs)
    assert_same_tables(runner, lambda sql: with_plain_numbers(dbt.rows(sql)))
    built = dbt.rows("select count(*) as days, max(dt) as last_day from rankwh_built_days")
    assert [(row["days"], str(row["last_day"])) for row in built] == [(4, LAST_DAY)]

    pulled = Project(tmp_path / "pulled")
    assert len(rankwh.pull(warehouse.address, schema=warehouse.schema, config=pulled.config)) == 4
    assert_same_tables(runner, lambda sql: with_plain_numbers(pulled.query(sql)))
    recorded = "select dt, is_final, rules, requests from runs order by dt"
    assert pulled.query(recorded) == runner.query(recorded)
    ours, theirs = (
        rankwh.compare("v1", "v2", FIRST_DAY, LAST_DAY, surface="search", config=each.config)
        for each in (runner, pulled)
    )
    assert len(ours) > 3 and theirs == nearly(ours) and theirs.notes == ours.notes


@pytest.mark.xdist_group("duckdb")
def test_the_data_tests_fail_on_bad_logs_and_events_are_optional(tmp_path):
    dbt = Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt", DuckDB(tmp_path))
    row = {"request_id": "r", "item_id": "a", "position": 1, "ts": DAY, "click": True, "category": "toys"}
    dbt.warehouse.load("raw_impressions", [row, row | {"item_id": "b", "position": 0}])
    (dbt.folder / "models" / "events.sql").unlink()
    dbt.set_vars(events=None)

    # The host project's own vars are not the package's.
    dbt.write("dbt_project.yml", (dbt.folder / "dbt_project.yml").read_text() + "  k: 0\n  first_day: 2030-01-01\n")
    dbt.run("run")
    assert dbt.rows("select ndcg, shown from recommendation_metrics") == [{"ndcg": 1, "shown": 1}]
    assert f"{DAY} is refused: 1 of 2 impressions have a position below first_position" in dbt.run("test", check=False)
    failed = {name for name, (status, _) in dbt.results().items() if status != "pass"}
    assert failed == {"rankwh_no_day_refused_daily_health_"}

    dbt.run("build", check=False)
    assert [dbt.results()[name][0] for name in ("daily_status", "daily_metrics")] == ["success", "skipped"]

    assert "package:rankwh" in dbt.run("run", "--full-refresh", "--select", "daily_metrics", check=False)
    assert dbt.rows("select value from daily_metrics where metric = 'ndcg@10'") == [{"value": 1}]


@pytest.mark.xdist_group("postgres")
def test_a_hole_and_rejected_rows_fail_a_data_test_until_their_day_is_forced(postgres, tmp_path):
    warehouse = Postgres(postgres)
    dbt, shop = Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt", warehouse), Visits()
    nameless = shown(None, "abc")
    warehouse.load("raw_impressions", [row | {"category": "toys"} for row in [*shop.impressions, *nameless]])
    warehouse.load("raw_events", [row for row in shop.events if not at(14) <= row["ts"] < at(16)])
    days = {"first_day": DAY, "last_day": DAY}
    printed = dbt.run("build", "--select", "+daily_status", variables=days, check=False)
    assert f"{DAY} is refused: 3 of {5 * 500 + 3} rows of impressions" in printed and "forced_days" in printed
    assert [name for name, (status, _) in dbt.results().items() if status == "fail"] == [
        "rankwh_no_day_refused_daily_health_"
    ]
    [refused] = dbt.rows("select status, detail from daily_status")
    assert refused["status"] == "refused" and refused["detail"].endswith("more than max_rejected (0.001) allows.")
    dbt.run("build", "--select", "daily_health", "daily_status", variables=days | {"forced_days": [DAY]})
    hole, rejected = dbt.rows("""select status, detail from daily_health where status <> 'ok' order by "check" """)
    assert hole["status"] == rejected["status"] == "forced" and "from 14:00 to 16:00 UTC" in hole["detail"]
    assert dbt.rows("select status, detail from daily_status") == [
        {"status": "doubtful", "detail": f"it was forced, although {refused['detail']}"}
    ]


@pytest.mark.parametrize("warehouse", [pytest.param("spark", marks=pytest.mark.xdist_group("spark"))], indirect=True)
def test_a_session_that_is_not_in_utc_is_refused(warehouse, tmp_path):
    dbt = Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt", warehouse)
    warehouse.load("raw_impressions", [{"request_id": "r", "item_id": "a", "position": 1, "ts": DAY, "category": None}])
    # In winter, London's clocks show UTC.
    dbt.rows("set time zone 'Europe/London'")
    try:
        assert "spark.sql.session.timeZone" in dbt.run("run", "--select", "+stg_rankwh__impressions", check=False)
    finally:
        dbt.rows("set time zone 'UTC'")
