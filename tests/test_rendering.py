"""Users' text survives the templates, and each engine gets its own SQL or none."""

import duckdb
import pytest

from rankwh.package.rendering import DIALECTS, SQL_FOLDER, Package
from rankwh.results.errors import InputError
from support.texts import AWKWARD_TEXTS, indented_literals


def test_literals_on_duckdb():
    assert duckdb.connect().execute(indented_literals("duckdb")).fetchall() == [AWKWARD_TEXTS]


def test_literals_on_postgres(postgres):
    with postgres.connect() as connection:
        assert connection.execute(indented_literals("postgres")).fetchall() == [AWKWARD_TEXTS]


def test_an_adapter_without_a_dialect_is_refused_unless_it_names_one(monkeypatch):
    monkeypatch.setattr("rankwh.package.rendering.DIALECTS", ["redshift"])
    with pytest.raises(InputError, match=r"no SQL for 'redshift'.* redshift__rankwh_dialect"):
        Package("redshift").macros.double("x")
    assert Package("redshift", {"dialect": "postgres"}).macros.double("x") == "cast(x as double precision)"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_has_no_spelling_that_nothing_reads(dialect):
    assert Package(dialect).macros.dialect().keys() == Package().macros.dialect().keys()


def test_only_the_dialects_ask_which_engine_it_is():
    files = [file for folder in ("macros", "models", "tests") for file in (SQL_FOLDER / folder).rglob("*.sql")]
    assert {file.name for file in files if "target.type" in file.read_text()} == {"dialect.sql", "self_test.sql"}


def test_the_measures_that_are_listed_for_fusion_are_all_of_them():
    macros = Package().macros
    assert macros.listed_measures() == macros.measure_names(), "list the measure in sql/macros/names.sql"


def test_the_worked_cases_on_duckdb():
    macros = Package().macros
    for case in macros.worked_cases():
        assert macros.wrong_figures(case, duckdb.connect().execute(case["sql"]).fetchall()) == []
        assert len(macros.wrong_figures(case, [])) == len(case["expected"])


def test_a_nan_is_found_although_parquets_statistics_hide_it(project):
    macros, file = Package().macros, project.write("arrow.parquet", [{"x": x} for x in (1.0, float("nan"), 2.0)])
    tests = [macros.is_nan("x"), f"not {macros.is_finite('x')}"]
    with duckdb.connect() as connection:
        counts = [connection.execute(f"select count(*) from '{file}' where {test}").fetchall() for test in tests]
    assert counts == [[(1,)], [(1,)]]
