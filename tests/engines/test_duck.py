import resource

import pytest

from rankwh.engines import DuckDB
from rankwh.results.errors import InputError


def test_a_file_that_cannot_be_written_is_named_in_plain_words(tmp_path):
    usual, file = resource.getrlimit(resource.RLIMIT_FSIZE), tmp_path / "day.parquet"
    with DuckDB(tmp_path) as engine, pytest.raises(InputError) as refused:
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, usual[1]))
        try:
            engine.copy("select md5(n::text) from range(5000) as numbers(n)", file)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert str(refused.value) == f"cannot write {file}: File too large.\nFree some disk space, then run again."


def test_an_engine_finds_nothing_of_the_one_before_it(tmp_path):
    def state(engine):
        settings = dict(engine.execute("select name, value from duckdb_settings()"))
        return settings, engine.execute("show databases"), engine.execute("show all tables")

    with DuckDB(tmp_path) as engine:
        fresh = state(engine)
    with DuckDB(tmp_path, timezone="Asia/Tokyo", memory_limit="200MB") as engine:
        engine.execute("create table a as select 1; create temp table b as select 1; attach ':memory:' as other")
        engine.execute("set threads = 1; set preserve_insertion_order = true; set file_search_path = 'x'; begin")
    with DuckDB(tmp_path) as engine:
        assert state(engine) == fresh


def test_an_engine_spills_into_its_own_folder_after_another_has_spilled(tmp_path):
    for folder in (tmp_path / "first", tmp_path / "second"):
        folder.mkdir()
        with DuckDB(folder, memory_limit="30MB") as engine:
            engine.table("large", "select hash(range) as a, hash(-range) as b from range(2500000)")
            assert list(folder.glob("spill/*.tmp"))
        assert not list(folder.iterdir())
