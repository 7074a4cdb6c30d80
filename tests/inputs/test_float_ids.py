"""Ids that a data frame saved as floats."""

from hashlib import sha256

import pyarrow
import pyarrow.parquet
import pytest

from support.project import DAY, at, event, shown


def log_of(project, suffix, rows, more=""):
    project.write(f"log.{suffix}", rows)
    project.settings(f'[impressions]\npath = "log.{suffix}"\n{more}')


@pytest.mark.parametrize(
    ("suffix", "saved"), [("csv", float), ("csv", "{},0".format), ("jsonl", float), ("parquet", "{}.0".format)]
)
def test_ids_lose_their_point_and_versions_keep_theirs(project, read, suffix, saved):
    rows = shown(saved(100), [saved(7)], user_id=saved(45), model="1.0", click=1)
    log_of(project, suffix, rows + shown(saved(-2), [saved(10)], user_id=None, model="2.0", click=1))
    assert read("impressions", "request_id, item_id, user_id, model") == [
        ("100", "7", "45", "1.0"),
        ("-2", "10", None, "2.0"),
    ]


def test_every_input_meets_the_others(project):
    project.write("items.csv", "item_id,brand\n7.0,x\n8.0,y\n")
    project.write("judgments.csv", "query,item_id,grade\nq,8.0,1\n")
    events = [event("purchase", 8.0, ts=at(hour), user_id=45.0, event_id=3.0, value=20) for hour in (10, 11)]
    lookups = {name: f'path = "{name}.csv"' for name in ("items", "judgments")}
    project.logs(shown(1, [7, 8], user_id=45, query="q"), events, 'attributes = ["brand"]', **lookups).stage()
    assert project.column("[rr, revenue]") == {"1": [1 / 2, 20]}


def test_each_file_is_judged_by_all_its_ids(project, read):
    project.write("logs/floats.csv", shown("r", ["1.0"], click=1))
    project.write("logs/late.csv", shown("s", ["1.0"] * 1500 + ["1.5"], click=1))
    project.write("logs/words.csv", shown("t", ["1.0", "a"], click=1))
    project.settings('[impressions]\npath = "logs"')
    assert [item for (item,) in read("impressions", "item_id")] == ["1", *["1.0"] * 1500, "1.5", "1.0", "a"]


def test_an_id_is_mended_before_it_is_hashed_and_inside_lists_and_objects(project, read):
    row = {"request": {"id": 5.0}, "ts": at(), "items": [7.0], "user_id": 45.0}
    mapping = """[impressions.columns]\nuser_id = "sha256('s' || user_id)"\nrequest_id = "request.id"
        click = "position = 1" """
    log_of(project, "jsonl", [row], mapping)
    assert read("impressions", "request_id, item_id, user_id") == [("5", "7", sha256(b"s45").hexdigest())]


@pytest.mark.parametrize("text", ["'' || user_id", "concat('', user_id)", "user_id::text"])
def test_a_column_of_floats_hashes_as_its_whole_numbers(project, read, text):
    rows = [row for user in (45.0, 2.0**53) for row in shown("r", "a", user_id=user, click=1)]
    log_of(project, "parquet", rows, f'[impressions.columns]\nuser_id = "sha256({text})"')
    sound, rounded = read("impressions", "user_id, problem")
    assert sound == (sha256(b"45").hexdigest(), None)
    assert rounded[1] == "rounded_user_id"


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_an_id_that_has_lost_digits_is_rejected(project, read, suffix):
    users = [2**53 - 1, 2**53 + 1, 1234567890123456789, 10**22 + 1]
    log_of(project, suffix, [row for user in users for row in shown("r", "a", user_id=float(user), click=1)])
    sound, *rounded = read("impressions", "user_id, problem")
    assert sound == ("9007199254740991", None)
    assert [problem for _, problem in rounded] == ["rounded_user_id"] * 3


def test_a_short_float_loses_digits_sooner(project):
    table = pyarrow.Table.from_pylist(shown("r", "a", click=1))
    table = table.append_column("user_id", pyarrow.array([float(2**24 + 1)], pyarrow.float32()))
    pyarrow.parquet.write_table(table, project.folder / "log.parquet")
    result = project.settings('[impressions]\npath = "log.parquet"').run("metrics", "--date", DAY)
    assert result.exit_code == 2
    assert "digits lost from user_id" in result.stderr and "as text or as integers" in result.stderr
