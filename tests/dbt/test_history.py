"""What dbt has built stays right as the logs expire, and as the settings change."""

import pytest

from support.dbt import Dbt
from support.places import FIXTURES
from support.project import at, event, shown
from support.warehouses import DuckDB

pytestmark = [pytest.mark.engines, pytest.mark.xdist_group("duckdb")]


def lists(*days, each=20):
    """So many lists of one item on each of these days of July 2023."""
    return [
        row
        for day in days
        for nth in range(each)
        for row in shown(f"{day}-{nth}", "a", at(24 * (day - 15) + 9), category="toys", click=True)
    ]


@pytest.fixture
def dbt(tmp_path):
    dbt = Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt", DuckDB(tmp_path))
    dbt.set_vars(measures=["ap"])
    return dbt


def test_no_day_is_skipped_or_replaced_by_less_of_it(dbt):
    def requests():
        rows = dbt.rows("select dt, requests from daily_metrics where metric = 'ap'")
        return {row["dt"].day: row["requests"] for row in rows}

    (dbt.folder / "models" / "events.sql").unlink()
    dbt.set_vars(events=None)
    wrong_clock = shown("ahead", "a", "2099-01-01 12:00:00", category="toys", click=True)
    dbt.warehouse.load("raw_impressions", lists(10, 11, 12, 15) + wrong_clock)
    assert "2099-01-01" in dbt.run("run", variables={"first_day": "2023-07-11"})
    assert requests() == {11: 20, 12: 20, 15: 20}

    # The 11th has expired, and so has half of the 12th. The 13th comes late, and k has changed.
    dbt.warehouse.load("raw_impressions", lists(12, each=10) + lists(13, 15, 16) + wrong_clock)
    dbt.set_vars(k=5)
    for options in (["--full-refresh"], ["--vars", "{first_day: 2023-07-11}"]):
        printed = " ".join(dbt.run("run", *options, check=False).split())
        assert "lost rows of days from 2023-07-11 to 2023-07-12" in printed and "first_day: 2023-07-13" in printed
    dbt.rows("drop table daily_status")  # As after an upgrade from a release without it.
    dbt.run("build")
    assert {row["dt"].day: row["status"] for row in dbt.rows("from daily_status")} == dict.fromkeys(requests(), "final")
    assert requests() == {11: 20, 12: 20, 13: 20, 15: 20, 16: 20}


def test_a_day_that_arrives_late_opens_the_day_that_it_credits(dbt):
    def purchases():
        return {
            row["dt"].day: row["sum"]
            for row in dbt.rows("select dt, sum(purchases) as sum from recommendation_metrics group by dt")
        }

    clicks = [event("click", "a", f"{day}-0", at(24 * (day - 15) + 9)) for day in (14, 15, 17)]
    dbt.warehouse.load("raw_impressions", lists(14, 15, 17, each=1))
    dbt.warehouse.load("raw_events", clicks)
    dbt.run("run")
    assert purchases() == {14: 0, 15: 0, 17: 0}

    dbt.warehouse.load("raw_impressions", lists(14, 15, 16, 17, each=1))
    dbt.warehouse.load("raw_events", [*clicks, event("purchase", "a", "15-0", at(25))])
    dbt.run("run")
    assert purchases() == {14: 0, 15: 1, 16: 0, 17: 0}
    [row] = dbt.rows("select min(dt) as dt from int_rankwh__logged_days where is_open")
    assert row["dt"].day == 15


def test_old_days_are_guarded_and_a_gap_is_filled_although_a_plain_run_counts_neither(dbt):
    def days():
        return [row["dt"].day for row in dbt.rows("from daily_metrics where metric = 'ap' order by dt")]

    (dbt.folder / "models" / "events.sql").unlink()
    dbt.set_vars(events=None)
    dbt.warehouse.load("raw_impressions", lists(1, 14, 16, 30, 31))
    dbt.run("run")
    dbt.warehouse.load("raw_impressions", lists(14, 15, 16, 30, 31))
    dbt.run("run")
    assert days() == [1, 14, 15, 16, 30, 31]
    assert dbt.rows("from int_rankwh__logged_days where has_lost_rows") == []
    assert "lost rows of 2023-07-01" in " ".join(dbt.run("run", "--full-refresh", check=False).split())
    assert days() == [1, 14, 15, 16, 30, 31]


def test_a_signal_that_gains_fractions_is_never_rounded(dbt):
    def tips():
        return [row["numerator"] for row in dbt.rows("from daily_metrics where metric = 'tips' order by dt")]

    dbt.warehouse.load("raw_impressions", lists(15, 16, each=1))
    dbt.warehouse.load(
        "raw_events", [event("tip", "a", "15-0", value=0.4), event("tip", "a", "16-0", at(34), value=0.4)]
    )
    dbt.set_vars(signals={"tip": "count"}, metrics={"tips": {"numerator": "tip"}})
    dbt.run("run", variables={"last_final_day": "2023-07-15"})
    assert tips() == [1, 1]

    dbt.set_vars(signals={"tip": "sum"})
    printed = " ".join(dbt.run("run", check=False).split())
    for table in ("request_items", "recommendation_metrics"):
        assert f"'tip' is now DOUBLE, but {table} keeps it as BIGINT" in printed
        dbt.rows(f"alter table {table} alter column tip type double")
    # The metric means something else on the day that is final, which a data test finds.
    dbt.run("build", check=False)
    assert tips() == [1, 0.4]
    assert [name for name, (status, _) in dbt.results().items() if status == "fail"] == [
        "rankwh_one_set_of_rules_daily_metrics_"
    ]


def test_a_misspelled_var_stops_dbt(dbt):
    dbt.set_vars(attribution_hour=1)
    assert "there is no var 'attribution_hour'" in dbt.run("parse", check=False)
