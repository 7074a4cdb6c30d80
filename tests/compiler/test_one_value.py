"""An expression has one value wherever it is written, and that is DuckDB's under the rules of the manual."""

import re

import pytest
from hypothesis import given, settings

import rankwh
from rankwh.compiler.conditions import condition
from rankwh.compiler.expressions import Expression
from rankwh.compiler.formulas import attribute_uses, formula
from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.settings import Settings
from support.expressions import TYPES, alike, database, expressions, plain, sample, values
from support.project import DAY, shown

PACKAGE = Package()


@pytest.fixture(scope="module")
def tables():
    with database() as connection:
        yield connection


def as_column(text, types=TYPES, gives=None):
    columns = {name: (name, DuckDB.kind(type_)) for name, type_ in types.items()}
    return Expression(text, "a column").sql(columns, PACKAGE, gives=gives)


def test_a_column_has_duckdbs_value_from_typed_files_and_from_text(tables):
    as_texts = TYPES | dict.fromkeys(["k", "z", "x", "flag"], "VARCHAR")
    wrong = []
    for text, meaning in sample(100):
        expected = alike(values(tables, meaning))
        if plain(values(tables, as_column(text))) != expected:
            wrong.append(text)
        # A column of text that stands alone is the reader's to type, so here each one shows its type.
        shows_types = re.sub(r"'[^']*'|\b([kzx])\b", lambda part: f"({part[1]} + 0)" if part[1] else part[0], text)
        sql = as_column(shows_types.replace("flag", "(flag = true)"), as_texts)
        if plain(values(tables, sql, "texts")) != expected:
            wrong.append(f"from text: {text}")
    assert wrong == []


@settings(max_examples=30)
@given(expressions("n") | expressions("b"))
def test_a_formula_a_metric_and_a_condition_have_that_value_too(tables, pair):
    text, meaning = pair
    assert plain(values(tables, formula(text, "a metric", TYPES, PACKAGE))) == alike(values(tables, meaning))
    holds = values(tables, f"({meaning})::double <> 0")
    assert values(tables, condition(text, "--where", TYPES)[0]) == holds
    assert values(tables, as_column(text, gives="condition")) == holds


@pytest.mark.parametrize(
    ("text", "cells", "value"),
    [
        ("case when a / b > 1 then 2 else 1 end", ("5", "0"), 1),
        ("least(a, 3) = 3", (None, "0"), None),
        ("greatest(a, 3)", (None, "0"), 3),
        ("a // 1000", ("1999", "0"), 1),
        ("ln(b)", ("1", "0"), None),
        ("a * 2 + b", ("yes", "NA"), None),
        ("case when a then 1 + b end", ("2", "true"), 2),
        ("a < b", ("9", "10"), True),
        ("a = b", ("10", "10.00"), True),
        ("a = b", ("007", "7"), False),
        ("a = b", ("1234567890123456789", "1234567890123456788"), False),
        ("a = 1234567890123456789", ("1234567890123456788", "0"), False),
        ("a = cast(b as bigint)", ("2.5", "3"), False),
        ("a between b and b", ("1.50", "1.5"), True),
        ("least(a, b) = '9'", ("10", "9"), True),
        ("a < b", ("2023-07-15", "2023-11-01"), True),
        ("nullif(a, 'none') * 2", ("none", "0"), None),
        ("split_part(a, '-', 2) + 1", ("x-4", "0"), 5),
        ("a.lower() = b", ("X", "x"), True),
        ("b in a", ("[17, 8]", "7"), False),
        (" or ".join(f"a = 'v{number}'" for number in range(600)), ("v599", "0"), True),
    ],
    ids=lambda each: each[:40] if isinstance(each, str) else "",
)
def test_columns_of_text_are_read_alike_in_every_place(tables, text, cells, value):
    types = {"a": "VARCHAR", "b": "VARCHAR"}
    places = [as_column(text, types), formula(text, "it", types, PACKAGE), condition(f"({text}) <> 0", "it", types)[0]]
    found = tables.execute(f"select {', '.join(places)} from (select ?::text a, ?::text b)", cells).fetchone()
    assert found == (value, value, None if value is None else bool(value))


@pytest.mark.parametrize(("text", "value"), [("like", 1), ("select", 2), ("2 * like + select", 4)])
def test_a_column_may_be_named_after_a_word_of_sql(tables, text, value):
    sql = formula(text, "it", {"like": "BOOLEAN", "select": "VARCHAR"}, PACKAGE)
    assert tables.execute(f"""select {sql} from (select true as "like", '2' as "select")""").fetchone() == (value,)


def test_an_id_stays_text_beside_a_number(tables):
    assert values(tables, as_column("coalesce(s, z)", gives="id"))[::3] == ["a-b-a", "3"]


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("case when a then b end", {"a": "flag", "b": "number"}),
        ("a < b", {"a": "ordered", "b": "ordered"}),
        ("a < b and b > 2", {"a": "number", "b": "number"}),
        ("a + interval 1 day > '2023-02-01' or b >= '2023-02-01'", {"a": "time", "b": "time"}),
        ("hour(a) + (b = 'x')", {"a": "time"}),
        ("a > lower(b)", {}),
    ],
)
def test_an_attribute_is_typed_by_its_use(text, types):
    given = Settings(impressions={"path": "log"}, attributes=["a", "b"], grades={"formula": text})
    assert attribute_uses(given, Package(variables=given.variables)) == types


def test_a_build_gives_one_value_as_a_column_a_grade_a_metric_and_a_condition(project):
    text = "case when y / z > 1 then 3 when least(cap, 3) = 3 then 4 else cast(y / 2 as integer) - 1 end"
    rows = shown("r", "a", click=1, y=5, z=0, cap=None)
    as_metric = text.replace("y ", "(5 * shown) ").replace("z ", "bounces ").replace("cap", "seconds")
    sections = {
        "impressions.columns": f'revenue = "{text}"',
        "grades": f'formula = "{text}"',
        "metrics.mine": f'numerator = "{as_metric}"',
    }
    project.logs(rows, settings='attributes = ["y", "z", "cap"]', **sections).build()
    sql = "select grade, request_items.revenue, mine from request_items join recommendation_metrics using (request_id)"
    assert project.query(sql) == [{"grade": 2, "revenue": 2, "mine": 2}]  # 5 / 2 rounds to 3.
    assert {row["request_id"] for row in rankwh.lists(DAY, where=f"{as_metric} = 2", config=project.config)} == {"r"}
