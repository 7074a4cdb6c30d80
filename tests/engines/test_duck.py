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
