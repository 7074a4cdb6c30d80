"""A text file's times are parsed as it is read, small files are read together, and a stream once. No row changes."""

import gzip
from unittest.mock import patch

import pytest

from rankwh.inputs import scan
from support.project import DAY, at, event, shown

ALL = "request_id, item_id, position, click, ts, file, line, problem, detail"


@pytest.mark.parametrize(
    ("first", "second", "is_parsed"),
    [
        (f"1,true,{DAY} 18:00:00", f"2,,{DAY}T18:00:01.5", True),
        (f"1,0,{DAY}T09:00:00Z", f"2.5,yes,{DAY}T11:00:00+02:00", True),
        ("1,1,1689411600000", ",0,1689411601", True),
        (f"1,1,{DAY} 18:00:00", f"2,0,{DAY}T09:00:01Z", True),
        (f"1,1,{DAY} 18:00:00", f"2,0,{DAY} 07:00:01-02", True),
        (f"1,1,{DAY} 18:00:00", f".5,0,{DAY} 11:00:01+02", True),
        (f"1,1,{DAY} 18:00:00", "2,0,2023-02-30 09:00:00", False),
    ],
)
def test_parsing_on_the_way_gives_the_same_rows(project, staged, monkeypatch, first, second, is_parsed):
    def rows():
        with staged(keep_faults=True) as logs:
            sql = f"select {ALL}, hour(ts) as hour from source_impressions order by line"
            return logs.engine.rows(sql), not logs.sources["impressions"].table.is_text

    project.write("log.csv", f"request_id,item_id,position,click,ts\nr,007,{first}\nNULL,b,{second}\n")
    project.settings('timezone = "Asia/Tokyo"\n[impressions]\npath = "log.csv"')
    early = rows()
    monkeypatch.setattr("rankwh.inputs.fields.Reading.time_key", None)
    as_text, was_parsed = rows()
    assert early == (as_text, is_parsed) and as_text[0]["hour"] == 9 and not was_parsed


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_small_files_keep_their_names_lines_and_ids(project, staged, suffix):
    for n in range(20):
        project.write(f"{DAY}/{n:02}.{suffix}", shown(f"r{n}", ["7.0", "8.0"] if n == 19 else ["1.0", "1.5"], click=1))
    before = project.write(f"2023-07-13/cut.{suffix}", shown("r", map(str, range(3000)), at(-40), click=1))
    before.write_bytes((before.read_bytes() if suffix == "parquet" else gzip.compress(before.read_bytes()))[:-9])
    project.settings('[impressions]\npath = "{date}"')
    with staged("2023-07-13", DAY, keep_faults=True) as logs:
        rows = logs.engine.execute("select file, line, item_id from source_impressions order by all")
        assert [day.day for day in logs.faults] == [13]
    first = 2 if suffix == "csv" else 1
    assert rows == [
        (f"{DAY}/{n:02}.{suffix}", line, item)
        for n in range(20)
        for line, item in enumerate(["7", "8"] if n == 19 else ["1.0", "1.5"], first)
    ]


@pytest.mark.parametrize(("time", "hour"), [("ts", 10), ("substr(ts, 1, 11) || '11:00:00'", 11)])
def test_a_stream_is_parsed_once_for_both_logs(project, read, time, hour):
    project.write("all.csv", [*shown("r", "ab"), event("purchase", "b", "r", at(10), paid=5)])
    project.settings(f"""impressions = {{ path = "all.csv", where = "position is not null" }}
        events = {{ path = "all.csv", where = "position is null", columns = {{ value = "paid", ts = "{time}" }} }}""")
    with patch.object(scan, "convert_all", wraps=scan.convert_all) as converting:
        assert read("events", "ts, item_id, value") == [(at(hour), "b", 5)]
    assert converting.call_count == 1
