"""Layouts that need a setting. Where a message offers one, it is pasted as printed."""

import json
import re
from math import log2

import pytest
from pytest import approx

from rankwh.results.errors import InputError
from support.project import DAY, at, shown
from support.staging import StagedProject

CLICKED = 'click = "list_contains(clicked, item_id)"'


def test_an_empty_cell_is_an_empty_list(project):
    lines = [f"r1,{DAY},\"['a', 'b', 'c']\",['b']", f"r2,{DAY},\"['a', 'b', 'c']\",", f"r3,{DAY},,"]
    project.write("log.csv", "\n".join(["request_id,ts,items,clicked", *lines]))
    project.settings(f'[impressions]\npath = "log.csv"\n[impressions.columns]\n{CLICKED}').stage()
    assert project.column("[shown, ndcg]") == {"r1": [3, approx(1 / log2(3))], "r2": [3, 0], "r3": [0, 0]}


@pytest.mark.parametrize(
    ("hits", "clicked"),
    [
        ("a|b|c", "b|c"),
        ("a b c", "b c"),
        ("a, b, c", "b, c"),
        ([{"shop_id": 1, "id": each} for each in "abc"], ["b", "c"]),
    ],
)
def test_the_hint_for_a_list_in_another_form(project, read, hits, clicked):
    rows = [{"request_id": "r", "ts": at(), "hits": hits, "clicked": clicked}, {"request_id": "empty", "ts": at()}]
    project.write("log.jsonl", rows)
    settings = f'[impressions]\npath = "log.jsonl"\n[impressions.columns]\n{CLICKED}\n'
    message = project.settings(settings + 'items = "hits"').run("metrics", "--date", DAY).stderr
    project.settings(settings + re.search("items = .*", message)[0])
    assert set(read("impressions", "item_id, position, coalesce(click, false), problem")) == {
        ("a", 1, False, None),
        ("b", 2, True, None),
        ("c", 3, True, None),
        (None, None, False, None),
    }


@pytest.mark.parametrize(
    ("row", "key", "column", "value"),
    [
        ({"position": 0}, "first_position", "position", 1),
        ({"dwell": "1,234"}, "decimal", "dwell", 1.234),
        ({"ts": "07/08/2023 09:00:00"}, "timestamp_format", "ts::text", "2023-08-07 09:00:00"),
        ({"model": "图书"}, "encoding", "model", "图书"),
    ],
)
def test_the_hint_for_a_spelling(project, staged, row, key, column, value):
    file = project.logs([shown("r", "a", at(24 * 23), click=1)[0] | row]).folder / "impressions.csv"
    file.write_bytes(file.read_text().encode("gbk"))
    message = project.run("metrics", "--date", "2023-08-07").stderr
    project.settings(
        project.config.read_text()
        + re.search(rf'{key}(?: = | .*?such as )("[^"]+"|\d)', message).expand(rf"{key} = \1")
    )
    with staged("2023-08-07") as logs:
        assert logs.engine.value(f"select {column} from stg_rankwh__impressions") == value


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_file_without_a_header_keeps_its_first_row(project, read, separator):
    project.write("log.txt", f"\ufeffr,a,1,{DAY} 09:00:00,1\nr,b,2,{DAY} 09:00:00,0\n".replace(",", separator))
    fields = ["request_id", "item_id", "position", "ts", "click"]

    def mapping(columns):
        return "\n[impressions.columns]\n" + "\n".join(f"{a} = '\"{b}\"'" for a, b in zip(fields, columns, strict=True))

    settings = '[impressions]\npath = "log.txt"\n'
    project.settings(settings + mapping(["r", "a", "1", f"{DAY} 09:00:00", "1"]))
    with pytest.raises(InputError, match=r"log\.txt has no header") as refusal:
        read("impressions", "*")
    hint = re.search("header = (.*)", str(refusal.value))
    for given in (hint[0] + mapping(json.loads(hint[1])), f"header = {fields}"):
        project.settings(settings + given)
        assert read("impressions", "item_id, click, line") == [("a", True, 1), ("b", False, 2)]

    project.settings(f"{settings}header = {fields[:4]}")
    with pytest.raises(InputError, match=r"names 4 columns, but the lines of log\.txt have 5"):
        read("impressions", "*")


@pytest.mark.parametrize(
    ("mark", "kind"), [("_delta_log/00000000000000000000.json", "a Delta"), ("metadata/v1.metadata.json", "an Iceberg")]
)
@pytest.mark.parametrize("path", ["table/data", "**/*.parquet", "table/data/dt={date}"])
def test_a_tables_folder_is_not_read_as_plain_files(project, read, mark, kind, path):
    project.write(f"table/{mark}", "{}")
    project.write(f"table/data/dt={DAY}/part.parquet", shown("deleted", "a", click=1))
    project.settings(f'[impressions]\npath = "{path}"')
    with pytest.raises(InputError, match=f"^table is {kind} table"):
        read("impressions", "*")


def test_sql_finds_its_files_in_a_folder_with_a_comma(tmp_path):
    project = StagedProject(tmp_path / "Smith, Jones [2023]")
    project.write("log.csv", shown("r", "ab", click=0) + shown("r", "c", start=3, click=1))
    project.settings("[impressions]\nsql = \"from 'log.csv'\"").stage()
    assert project.column("rr") == {"r": approx(1 / 3)}
    project.close()
