"""The runner's own model files under real dbt give the runner's tables, which the reference has checked."""

import pytest

from support.dbt import Dbt
from support.places import FIXTURES
from support.project import DAY, assert_same_tables, at
from support.tangled import (
    EVERY_MEASURE,
    FIRST_DAY,
    LAST_DAY,
    OWN,
    own_settings,
    tangled,
    with_own_signals,
    with_the_shop,
)
from support.visits import Visits

TYPES = {
    "position": "integer",
    "click": "boolean",
    "purchase": "boolean",
    "ts": "timestamp",
    "published_at": "timestamp",
}
TYPES |= dict.fromkeys(["value", "dwell", "revenue", "grade", "length", "replay"], "float8")


@pytest.fixture(params=["duckdb", "postgres"])
def dbt(request, tmp_path):
    server = request.getfixturevalue("postgres") if request.param == "postgres" else None
    return Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt", server)


def load(dbt, table, rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))

    def literal(value):
        return "null" if value is None else "'" + str(value).replace("'", "''") + "'"

    declared = ", ".join(f"{name} {TYPES.get(name, 'text')}" for name in columns)
    dbt.rows(f"create table {table} ({declared})")
    values = ", ".join(f"({', '.join(literal(row.get(name)) for name in columns)})" for row in rows)
    dbt.rows(f"insert into {table} values {values}")


def test_dbt_builds_the_runners_tables_and_a_rerun_leaves_nothing_stale(dbt, project):
    impressions, events = with_the_shop(
        *with_own_signals(*tangled(40, requests=200, with_outcomes=True, with_event_ids=True))
    )
    # dbt also accounts for the events of days without impressions, which the runner skips.
    impressions, events = (
        [row for row in log if FIRST_DAY <= str(row["ts"])[:10] <= LAST_DAY] for log in (impressions, events)
    )
    items = [
        {"item_id": "a", "published_at": "2023-07-01 00:00:00", "length": 9},
        {"item_id": "z", "published_at": None},
    ]
    for name, rows in {"impressions": impressions, "events": events, "items": items}.items():
        load(dbt, f"raw_{name}", rows)
    # An instant is the same in any zone; the impressions' times, which have none, are in the configured one.
    dbt.write(
        "models/events.sql",
        f"select {', '.join(set(events[0]) - {'ts'})}, timezone('Asia/Kolkata', ts) as ts from raw_events",
    )
    variables = {"timezone": "Asia/Kolkata", "measures": EVERY_MEASURE, "max_rejected": 1, "items": "raw_items"} | OWN
    settings = f'timezone = "Asia/Kolkata"\ndimensions = ["category"]\nmax_rejected = 1\nmeasures = {EVERY_MEASURE}'
    project.write("items.csv", items)
    line, sections = own_settings()
    project.logs(impressions, events, line + settings, items='path = "items.csv"', **sections).build(
        FIRST_DAY, LAST_DAY
    )

    dbt.run("build", variables=variables)
    assert sum(status == "pass" for status, _ in dbt.results().values()) >= 12
    assert_same_tables(project, dbt.rows)

    # The last days are rebuilt with a model gone from the logs, and the days before them are left alone.
    dbt.rows("update rankwh_built_days set is_final = false where dt >= '2023-07-16'")
    dbt.rows("delete from raw_impressions where model = 'v2' or model is null")
    dbt.run("run", variables=variables)
    for table in ("recommendation_metrics", "daily_metrics", "daily_segment_metrics", "daily_exposure"):
        assert str(dbt.rows(f"select max(dt) as dt from {table} where model = 'v2'")[0]["dt"]) == DAY
    assert dbt.rows("select 1 from recommendation_metrics group by dt, request_id having count(*) > 1") == []


def test_the_data_tests_fail_on_bad_logs_and_events_are_optional(tmp_path):
    dbt = Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt")
    row = {"request_id": "r", "item_id": "a", "position": 1, "ts": DAY, "click": True, "category": "toys"}
    load(dbt, "raw_impressions", [row, row | {"item_id": "b", "position": 0}])
    (dbt.folder / "models" / "events.sql").unlink()
    project_file = (dbt.folder / "dbt_project.yml").read_text()
    dbt.write("dbt_project.yml", project_file.replace("""    events: "{{ ref('events') }}"\n""", ""))

    # The host project's own vars are not the package's.
    dbt.write("dbt_project.yml", (dbt.folder / "dbt_project.yml").read_text() + "  k: 0\n  first_day: 2030-01-01\n")
    dbt.run("run", variables={"last_day": DAY})
    assert dbt.rows("select ndcg, shown from recommendation_metrics") == [{"ndcg": 1, "shown": 1}]
    dbt.run("test", check=False)
    failed = {name for name, (status, _) in dbt.results().items() if status != "pass"}
    assert failed == {"rankwh_positions_start_at_first_position", "rankwh_few_rows_rejected_daily_quality_"}

    assert "package:rankwh" in dbt.run("run", "--full-refresh", "--select", "daily_metrics", check=False)
    assert dbt.rows("select value from daily_metrics where metric = 'ndcg@10'") == [{"value": 1}]


def test_a_hole_in_the_events_fails_a_data_test_until_its_day_is_forced(dbt):
    shop = Visits()
    load(dbt, "raw_impressions", [row | {"category": "toys"} for row in shop.impressions])
    load(dbt, "raw_events", [row for row in shop.events if not at(14) <= row["ts"] < at(16)])
    days = {"first_day": DAY, "last_day": DAY}
    dbt.run("build", "--select", "+daily_health", variables=days, check=False)
    assert [name for name, (status, _) in dbt.results().items() if status == "fail"] == [
        "rankwh_no_day_refused_daily_health_"
    ]
    dbt.run("build", "--select", "daily_health", variables=days | {"forced_days": [DAY]})
    [found] = dbt.rows("select status, detail from daily_health where status <> 'ok'")
    assert found["status"] == "forced" and "from 14:00 to 16:00 UTC" in found["detail"]
