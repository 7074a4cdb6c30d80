"""A file that is unfinished holds up only the days that it bears on."""

import gzip
from datetime import date

import pytest

from rankwh.engines import DuckDB
from rankwh.inputs import conversion
from rankwh.results.errors import InputError
from support.project import DAY, at, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

HEADER = "ts,request_id,item_id,event_type\n"
LINE = "2023-07-16 09:01:00,r16,a,click\n"
UNFINISHED = {
    "gzip": gzip.compress((HEADER + LINE * 99).encode())[:-20],
    "Parquet": b"PAR1 and no more",
    "empty": b"",
    "a cut last line": HEADER + LINE + LINE[:12],
    "a cut first row": HEADER + LINE[:12],
    "a cut header": HEADER[:9],
    "a cut JSON line": '{"ts": "2023-07-16 09:0',
    "a cut JSON array": '[{"ts": "2023-07-16 09:01:00"}, {"ts',
}


def four_days(project, path="events/{date}.log", name="events/2023-07-{}.log", **ids):
    days = range(14, 18)
    rows = [row for day in days for row in shown(f"r{day}", "a", at(24 * (day - 15) + 9), user_id="u")]
    for day in days:
        click = event("click", "a", ts=at(24 * (day - 15) + 10), **(ids or {"request_id": f"r{day}"}))
        project.write(name.format(day), [click])
    project.write("impressions.csv", rows)
    return project.settings(f'[impressions]\npath = "impressions.csv"\n[events]\npath = "{path}"')


def days_of(staged):
    """The days of July that are refused, and those that are held provisional."""
    with staged("2023-07-14", "2023-07-17", keep_faults=True) as logs:
        return sorted(day.day for day in logs.faults), sorted(day.day for day in logs.unfinished)


@pytest.mark.parametrize("kind", UNFINISHED)
def test_an_unfinished_file_refuses_its_day_and_holds_the_one_before(project, staged, kind):
    four_days(project).write("events/2023-07-16.log", UNFINISHED[kind])
    assert days_of(staged) == ([16], [15])


def test_a_range_publishes_the_days_around_an_unfinished_file(project):
    four_days(project).write("events/2023-07-16.log", UNFINISHED["gzip"])
    result = project.run("metrics", "--date", "2023-07-14", "--to", "2023-07-17")
    assert result.exit_code == 2 and "2023-07-16.log is a truncated or damaged gzip" in result.stderr
    assert project.column("rr") == {"r14": 1, "r15": 1, "r17": 1}
    assert {run["dt"].day: run["is_final"] for run in project.table("runs")} == {14: True, 15: False, 17: True}


def test_a_later_day_is_held_too_if_its_events_go_by_user(project, staged):
    four_days(project, user_id="u").write("events/2023-07-16.log", b"")
    assert days_of(staged) == ([16], [15, 17])


def test_a_date_in_the_names_of_a_glob_tells_the_day(project, staged):
    four_days(project, "events/*", "events/shop-202307{}.log").write("events/shop-20230716.log", b"")
    assert days_of(staged) == ([16], [15])


@pytest.mark.parametrize("name", ["events/export-2023-08-01/{}.log", "events/{}.log"])
def test_a_file_whose_days_are_unknown_stops_them_all(project, staged, name):
    four_days(project, "events", name).write(name.format(16), b"")
    with pytest.raises(InputError, match=r"16\.log is empty"):
        days_of(staged)


def test_one_long_file_that_is_cut_loses_only_its_last_day(project, staged):
    lines = [LINE.replace("16", str(day)) for day in (14, 15, 16)]
    four_days(project, "events.csv").write("events.csv", HEADER + "".join(lines) + LINE[:12])
    assert days_of(staged) == ([16], [15])
    project.write("events.csv", HEADER + "".join(reversed(lines)) + LINE[:12])
    assert days_of(staged)[0] == [14, 15, 16]


def test_a_damaged_log_stops_verify_of_its_day_but_not_explain(project):
    four_days(project).build("2023-07-16")
    project.write("events/2023-07-16.log", UNFINISHED["gzip"])
    result = project.run("verify", "--date", "2023-07-16")
    assert result.exit_code == 2 and "2023-07-16.log is a truncated or damaged gzip" in result.stderr
    assert project.run("explain", "r16", "--date", "2023-07-16").exit_code == 0
    project.build(DAY)
    result = project.run("explain", "r15", "--date", DAY)
    assert result.exit_code == 0 and "provisional" in result.output


def test_only_a_file_that_is_read_in_place_can_change_under_a_build(project, staged):
    project.write("a.parquet", shown("r", "a", click=1))
    text = project.write("a.csv", [event("click", "a", "r")])
    project.settings('[impressions]\npath = "a.parquet"\n[events]\npath = "a.csv"')
    with pytest.raises(InputError, match=r"^a\.parquet changed while"), staged() as logs:
        text.write_text(text.read_text() * 2)
        project.write("a.parquet", b"PAR1")
        logs.engine.rows("select * from stg_rankwh__impressions")


def test_a_text_file_that_is_replaced_after_its_header_was_read_is_named(project, staged, monkeypatch):
    def replacing(*arguments, **options):
        project.write("new.csv", f"item_id,request_id,position,ts,click\na,r,1,{DAY},1\n").replace(log)
        return DuckDB(*arguments, **options)

    log = project.logs(shown("r", "a", click=1)).folder / "impressions.csv"
    monkeypatch.setattr(conversion, "DuckDB", replacing)
    with pytest.raises(InputError, match=r"impressions\.csv changed while"), staged():
        pass


def test_readers_that_run_at_once_share_the_memory_limit(project, staged, monkeypatch):
    limits = []

    def recording(scratch, memory_limit):
        limits.append(int(memory_limit.removesuffix("B")))
        return DuckDB(scratch, memory_limit=memory_limit)

    monkeypatch.setattr(conversion, "DuckDB", recording)
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    for number in range(5):  # Files of one layout would share a reader.
        project.write(f"{number}.{'csv' if number % 2 else 'jsonl'}", shown(number, "a", click=1, **{f"c{number}": 1}))
    project.settings('memory_limit = "300MiB"\n[impressions]\npath = "[0-9].*"')
    with staged() as logs:
        assert logs.inventory["impressions"][0]["day"] == date(2023, 7, 15)
        files = logs.engine.rows("select request_id, file from source_impressions")
    assert sorted(row["request_id"] + row["file"][0] for row in files) == ["00", "11", "22", "33", "44"]
    assert limits == [150 * 2**20] * 5  # two at a time
