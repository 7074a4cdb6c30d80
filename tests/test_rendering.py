"""Users' text survives the templates."""

import duckdb

from support.texts import AWKWARD_TEXTS, indented_literals


def test_literals_on_duckdb():
    assert duckdb.execute(indented_literals("duckdb")).fetchall() == [AWKWARD_TEXTS]


def test_literals_on_postgres(postgres):
    with postgres.connect() as connection:
        assert connection.execute(indented_literals("postgres")).fetchall() == [AWKWARD_TEXTS]
