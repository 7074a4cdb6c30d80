"""The warehouse keeps every list."""

import duckdb
import pytest

from rankwh import InputError
from rankwh.engines import DuckDB
from support.project import DAY, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")


def test_each_filled_position_of_an_accepted_request_is_kept_with_its_attributes(project):
    repeat = shown("repeat", "aba", brand="own")
    logged_twice = shown("twice", "b", start=3) * 2
    rejected = shown("rejected", "a") + shown("rejected", "b")
    empty = [shown("empty", "a")[0] | {"item_id": None, "position": None}]
    project.write("items.csv", [{"item_id": "a", "brand": "acme", "price": 2.5}, {"item_id": "b", "brand": "bolt"}])
    settings = 'max_rejected = 1\nattributes = ["brand", "price"]\ngrades.formula = "price * 2"'
    rows = [*repeat, *logged_twice, *rejected, *empty]
    project.logs(rows, [event("click", "a", "repeat")], settings, items='path = "items.csv"').build()

    assert [tuple(row.values()) for row in project.table("shown_items", without=["dt"])] == [
        ("repeat", 1, "a", "own", 2.5),
        ("repeat", 2, "b", "own", None),
        ("repeat", 3, "a", "own", 2.5),
        ("twice", 3, "b", "bolt", None),
    ]
    [file] = project.warehouse.glob(f"data/shown_items/dt={DAY}/*/*")
    assert duckdb.connect().sql(f"select distinct compression from parquet_metadata('{file}')").fetchall() == [
        ("ZSTD",)
    ]


def test_a_full_disk_at_the_last_table_leaves_nothing_behind(project, monkeypatch):
    def write_days(engine, sql, folders, *more):
        if any(folder.name == "shown_items" for folder in folders.values()):
            engine.execute("select error('No space left on device')")
        usual(engine, sql, folders, *more)

    usual = DuckDB.write_days
    monkeypatch.setattr(DuckDB, "write_days", write_days)
    with pytest.raises(InputError, match="Free some disk space"):
        project.logs(shown("r", "a", click=1)).build()
    assert not list(project.warehouse.rglob("*.parquet"))
