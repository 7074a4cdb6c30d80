"""Users' text survives the templates, and each engine gets its own SQL or none."""

import duckdb
import pytest

from rankwh.errors import InputError
from rankwh.rendering import Package
from support.texts import AWKWARD_TEXTS, indented_literals


def test_literals_on_duckdb():
    assert duckdb.execute(indented_literals("duckdb")).fetchall() == [AWKWARD_TEXTS]


def test_literals_on_postgres(postgres):
    with postgres.connect() as connection:
        assert connection.execute(indented_literals("postgres")).fetchall() == [AWKWARD_TEXTS]


def test_an_adapter_without_a_dialect_is_refused_unless_it_names_one(monkeypatch):
    monkeypatch.setattr("rankwh.rendering.DIALECTS", ["snowflake"])
    with pytest.raises(InputError, match="no SQL for the adapter 'snowflake'"):
        Package("snowflake").macros.double("x")
    assert Package("snowflake", {"dialect": "postgres"}).macros.double("x") == "cast(x as double precision)"
