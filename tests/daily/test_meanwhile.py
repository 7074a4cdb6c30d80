"""A build writes its last table while the reference checks the others."""

import threading
import time

import pytest

from rankwh.daily import batch
from rankwh.daily.verification import requests
from rankwh.engines import DuckDB
from rankwh.results.errors import InputError
from support.project import shown

pytestmark = pytest.mark.usefixtures("no_catalog")

ENDLESS = "select sum(hash(range)) from range(100000000000000)"


def before_writing_exposure(monkeypatch, action):
    def copy(engine, sql, file, options="", copy=DuckDB.copy):
        if file.parent.name == "daily_item_exposure":
            action(engine)
        return copy(engine, sql, file, options)

    monkeypatch.setattr(DuckDB, "copy", copy)


def test_the_reference_begins_first_and_still_waits_for_the_table(project, monkeypatch):
    has_begun = threading.Event()

    def attributes(*arguments, compare=requests._Comparison._attributes):
        has_begun.set()
        compare(*arguments)

    def dawdle(engine):
        assert has_begun.wait(60)
        time.sleep(0.2)

    monkeypatch.setattr(requests._Comparison, "_attributes", attributes)
    before_writing_exposure(monkeypatch, dawdle)
    project.logs(shown("r", "ab", click=1)).build()
    assert sorted(row["item_id"] for row in project.table("daily_item_exposure")) == ["a", "b"]


def test_a_failure_to_write_it_stops_the_build(project, monkeypatch):
    def run_out_of_space(engine):
        engine.execute("select error('No space left on device')")

    before_writing_exposure(monkeypatch, run_out_of_space)
    with pytest.raises(InputError, match="Free some disk space"):
        project.logs(shown("r", "a", click=1)).build()
    assert not list(project.warehouse.rglob("*.parquet"))


def test_stopping_the_reference_stops_the_writing(project, monkeypatch):
    is_writing = threading.Event()

    def write_forever(engine):
        is_writing.set()
        engine.execute(ENDLESS)

    def press_ctrl_c(*arguments):
        assert is_writing.wait(60)
        raise KeyboardInterrupt

    before_writing_exposure(monkeypatch, write_forever)
    monkeypatch.setattr(batch, "check_requests", press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        project.logs(shown("r", "a", click=1)).build()
    assert not list(project.warehouse.rglob("*.parquet"))
