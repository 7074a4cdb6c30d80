"""A query is given only the days that it can see, and never fewer."""

from datetime import date

from rankwh.engines.duck import DuckDB
from rankwh.exploring.narrowing import days_seen

ALL = [14, 15, 16]
CASES = {
    "select * from runs where dt = '2023-07-15'": [15],
    "from RUNS r where requests > 1 and (r.dt >= date '2023-07-16' - 1)": [15, 16],
    "from runs where dt between '2023-07-14' and '2023-07-15' and dt not in ('2023-07-14')": [15],
    "from runs where dt = '2023-07-14' union all from runs where dt = '2023-07-16'": [14, 16],
    "from runs where dt > current_date - interval 7 day": [],
    "from runs where dt = '2023-07-15' or requests > 1": ALL,
    "from runs where dt = (select max(dt) from runs)": ALL,
    "select (select count(*) from runs) from runs where dt = '2023-07-15'": ALL,
    "from other where exists (from runs where other.dt = '2023-07-15')": ALL,
    "from other asof join runs on other.day >= runs.dt where dt = '2023-07-15'": ALL,
    "from runs positional join other where dt = '2023-07-15'": ALL,
    "from runs r(day, dt) where dt = '2023-07-15'": ALL,
    "from runs where dt = '2023-07-15' union all from query_table('runs')": ALL,
    "from runs where dt = 'no day'": ALL,
}


def test_only_a_plain_test_of_the_day_leaves_days_out(tmp_path):
    with DuckDB(tmp_path) as engine:
        found = {sql: days_seen(engine, sql, "runs", [date(2023, 7, day) for day in ALL]) for sql in CASES}
    assert {sql: [day.day for day in days] for sql, days in found.items()} == CASES
