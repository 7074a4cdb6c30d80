"""Times that cannot be true, times that do not say their zone, and whose rules a zone follows."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import pyarrow
import pyarrow.parquet
import pytest

from rankwh.package.days import start_of, zone_named
from rankwh.results.errors import InputError
from support.project import DAY, at, event, shown

EPOCH, FAR = datetime(1970, 1, 1), datetime(2150, 1, 1)


def lists_at(times):
    return [row for n, ts in enumerate(times) for row in shown(f"r{n}", "a", ts, click=1)]


@pytest.fixture
def read(staged):
    """Some columns of a log, once its rows have their days."""

    def columns(name, selected):
        with staged(keep_faults=True) as logs:
            return logs.engine.execute(f"select {selected} from source_{name} order by file, line")

    return columns


@pytest.mark.parametrize(("suffix", "zone"), [("csv", "UTC"), ("parquet", "UTC"), ("parquet", "Europe/Berlin")])
def test_wild_times_are_rejected_on_the_day_of_the_lines_around_them(project, read, suffix, zone):
    times = [at(-15), at(9), EPOCH, datetime(1989, 12, 31), FAR, at(10), datetime(1990, 1, 2)]
    project.write(f"log.{suffix}", lists_at(times))
    project.settings(f'timezone = "{zone}"\nmax_rejected = 0.5\n[impressions]\npath = "log.{suffix}"')
    rows = read("impressions", "day::text, problem")
    assert [problem for day, problem in rows if day == DAY] == [None, "early_ts", "early_ts", "future_ts", None]


def test_too_many_wild_times_are_refused_with_an_example(project, staged):
    project.logs(shown("r", "a"), [event("click", "a", "r", ts) for ts in [at(10)] * 4 + [EPOCH]])
    expected = "(?s)1 of 5 lines in events.csv.*line 6: ts before 1990: '1970-01-01 00:00:00'.*Mend the clock"
    with pytest.raises(InputError, match=expected), staged():
        pass


def test_wild_times_that_are_few_for_a_long_file_still_refuse_their_day(project):
    project.logs(lists_at([at(-15)] * 97 + [at(9), EPOCH, at(10)]), settings="max_rejected = 0.1")
    assert "1 of 3 rows of impressions on 2023-07-15" in project.run("metrics", "--date", DAY).stderr


@pytest.mark.parametrize("start", [FAR, datetime.now()], ids=["in the future", "runs on into it"])
def test_a_simulated_log_in_the_future_is_sound(project, staged, start):
    times = [start + timedelta(days=20 * n) for n in range(5)]
    project.logs(lists_at(times))
    with staged(times[-1].date()) as logs:
        assert not logs.engine.rows("select 1 from source_impressions where problem is not null")
        assert [row["day"] for row in logs.inventory["impressions"]] == [times[-1].date()]


def test_int96_times_are_instants_beside_times_that_are_local(project, read):
    for name, is_int96 in {"int96": True, "local": False}.items():
        table = pyarrow.Table.from_pylist(shown(name, "a", at(20), click=1, seen=[at()], meta={"page": {"at": at(20)}}))
        file = project.folder / f"{name}[1].parquet"
        pyarrow.parquet.write_table(table, file, use_deprecated_int96_timestamps=is_int96, store_schema=False)
    expected = [(at(20), date(2023, 7, 16)), (at(20 - 8), date(2023, 7, 15))]
    for column in ("ts", "meta.page.at"):
        sections = f'[impressions]\npath = "*.parquet"\n[impressions.columns]\nts = "{column}"'
        project.settings(f'timezone = "Asia/Shanghai"\n{sections}')
        assert read("impressions", "ts, day") == expected


@pytest.mark.parametrize("name", ["America/Vancouver", "America/Havana", "Africa/Casablanca", "Asia/Kathmandu"])
def test_a_day_starts_where_the_sql_starts_it(name):
    days = [date(2026, 1, 1) + timedelta(days=n) for n in range(730)]
    starts = [start_of(day, zone_named(name)) for day in days]
    sql = """select timezone($zone, make_timestamptz(epoch_us(start) - step))::date
        from (select unnest($starts) as start), (values (0), (1)) as steps (step) order by step, start"""
    found = [day for (day,) in duckdb.connect().execute(sql, {"zone": name, "starts": starts}).fetchall()]
    assert found == days + [day - timedelta(days=1) for day in days]


def test_a_zone_whose_rules_are_settled_reads_as_in_python():
    ours, theirs = zone_named("Europe/Berlin"), ZoneInfo("Europe/Berlin")
    for change in (datetime(2023, 3, 26, tzinfo=UTC), datetime(2023, 10, 29, tzinfo=UTC)):
        for instant in (change + timedelta(minutes=20 * n) for n in range(-9, 15)):
            assert instant.astimezone(ours).isoformat() == instant.astimezone(theirs).isoformat()
            assert instant.replace(tzinfo=ours).utcoffset() == instant.replace(tzinfo=theirs).utcoffset()
