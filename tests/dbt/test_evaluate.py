"""The consumer project under real dbt, on each engine. dbt is slow to start, so each builds once."""

import math
import re

import pytest
from pytest import approx

from rankwh.reference import counterfactual as reference
from support.dbt import Dbt
from support.evaluations import (
    AWKWARD,
    CASE_TYPES,
    CASES,
    FAULTS,
    TABLE,
    assert_case,
    case_tables,
    cases_model,
    replay_model,
    select,
)
from support.places import FIXTURES, ROOT

pytestmark = pytest.mark.engines

JUDGED = f"{TABLE} with judged as ({select('query_id item_id grade', [('q', 'a', 1)])})"
MODELS = {
    "replay_by_exponent": replay_model(),
    "cases": cases_model("' ~ target.schema ~ '."),
    "scored": "select search as query_id, sku as item_id, probability as score from {{ ref('predictions') }} "
    "where model = 'new'",
    "floats": "select 'q' as query_id, {{ rankwh.double(45000000) }} as item_id, 2 as position",
    "ordered_twice": select("query_id item_id position score", [("q", "a", 1, 0), ("q", "b", 2, 1)]),
}
# For these, `evaluate` asks the database which columns the results have.
AWKWARD = AWKWARD | {
    "only_a_score": (JUDGED + "{{ rankwh.evaluate(ref('scored'), 'judged', ['rr']) }}", {"query_id": "q", "rr": 1 / 2}),
    "float_ids": (
        JUDGED.replace("'a'", "'45000000'") + "{{ rankwh.evaluate(ref('floats'), 'judged', ['rr']) }}",
        {"query_id": "q", "rr": 1 / 2},
    ),
}
FAULTS = FAULTS | {
    "two_orders": (
        JUDGED + "{{ rankwh.evaluate(ref('ordered_twice'), 'judged', ['rr']) }}",
        "one order by position and another by score",
    )
}
WRONG_CALLS = {
    "'a'": "judgments is a relation or the name of a CTE",
    "'a', ['ndcg']": "judgments is a relation or the name of a CTE",
    "'a', 'b', 'ndcg@10'": "measures must be a list of names",
    "'a', 'b', ['ndgc@10']": "Did you mean 'ndcg'?",
    "'a', 'b', ['ctr']": "It needs logs",
    "'a', 'b', position='rank', score='score'": "give position or score, not both",
    "'a', 'b', grade=label": "grade is a column's name in quotes",
    "'a', 'b', first_position=2": "first_position is 0 or 1",
    "'a', 'b', group_by=['a + b']": "group_by is a list of column names",
    "'a', 'b', group_by=[market]": "group_by is a list of column names",
    "'a', 'b', run_by=model_name": "run_by is a list of column names",
    "'a', 'b', group_by=['day'], run_by=['day']": "two columns of the result would be called day",
    "'a', 'b', measure=['ap']": "takes no keyword argument 'measure'",
}


@pytest.fixture(scope="module")
def dbt(warehouse, tmp_path_factory):
    project = Dbt(FIXTURES / "dbt_consumer", tmp_path_factory.mktemp("dbt") / "consumer", warehouse)
    for name, rows in case_tables().items():
        warehouse.load(name, rows, CASE_TYPES)
    for name, sql in (MODELS | {name: sql for name, (sql, _) in (AWKWARD | FAULTS).items()}).items():
        project.write(f"models/{name}.sql", sql)
    for number, call in enumerate(WRONG_CALLS):
        # Only when it runs: an error in parsing would stop the other models.
        project.write(f"models/wrong_{number}.sql", f"{{{{ rankwh.evaluate({call}) if execute }}}}")
    project.write("models/replay_with_no_curve.sql", "{{ rankwh.replay('a', 'b') if execute }}")
    printed = project.run("build", check=False)
    assert (project.folder / "target" / "run_results.json").exists(), printed
    project.built = project.results()
    return project


def table(dbt, name):
    status, message = dbt.built[name]
    assert status == "success", message
    return dbt.rows(f"select * from {name}")


def test_one_row_for_each_judged_query(dbt):
    second = 1 / math.log2(3)
    assert sorted(table(dbt, "query_scores"), key=lambda row: row["query_id"]) == [
        approx({"query_id": 1, "ndcg_at_10": (second + 2 / 2) / (2 + second), "ap": (1 / 2 + 2 / 3) / 2}),
        approx({"query_id": 2, "ndcg_at_10": second, "ap": 1 / 2}),
        {"query_id": 3, "ndcg_at_10": 0, "ap": 0},
    ]


def test_each_run_meets_every_judged_query_of_every_group(dbt):
    found = {(row["model"], row["market"], row["query_id"]): row["rr"] for row in table(dbt, "model_scores")}
    # dbt-spark's method `session` loads a seed's null as text.
    null = "None" if dbt.warehouse.dialect == "spark" else None
    # By bytes, the tied a comes before B when descending; by the en-US collation it would not.
    assert found == {("old", "de", "q"): 1 / 2, ("old", null, "q"): 1 / 2, ("new", "de", "q"): 1, ("new", null, "q"): 0}


def test_inside_a_cte(dbt):
    assert table(dbt, "first_page_map") == [approx({"map": (1 / 4 + 1 / 2 + 0) / 3})]


def test_the_pieces(dbt):
    found = {row["query_id"]: row["ideal_dcg"] for row in table(dbt, "ideal_dcg")}
    assert found == approx({1: 3 + 1 / math.log2(3), 2: 1, 3: 1})
    assert {row["item_id"]: row["grade"] for row in table(dbt, "behaviour_grades")} == {"a": 5, "b": 2, "c": 0}


def test_replay_equals_the_reference(dbt):
    logged = [
        reference.Impression(*row.values())
        for row in dbt.rows("select * from impressions order by request_id, position")
    ]
    orders = {"r1": ["c", "a", "b"], "r2": ["c", "a", "b"], "r3": ["new", "e"]}
    expected = reference.replay(logged, orders, [1, 0.5, 0.25], 10)
    found = {row["metric"]: row for row in table(dbt, "replayed")}
    assert found.keys() == expected.keys()
    for metric, (before, after, error) in expected.items():
        figures = [found[metric][name] for name in ("logged", "replayed", "ci_high", "unlogged", "requests")]
        assert figures == approx([before, after, after - before + 1.96 * error, 1 / (1.75 + 1.75 + 1.25), 3])
    # Request r1 moves a click from 3 to 1, r2 one from 1 to 2, and r3 leaves its own at 3.
    assert found["clicks"]["replayed"] == approx((4 + 1 / 2 + 1) / 3)


def test_replay_takes_an_exponent_and_needs_one_or_a_curve(dbt):
    [row] = table(dbt, "replay_by_exponent")
    assert (row["metric"], row["logged"], row["replayed"], row["ci_low"]) == ("clicks", 1, approx(2), None)
    assert "give either curve" in dbt.built["replay_with_no_curve"][1]


def test_the_worked_cases(dbt):
    rows = table(dbt, "cases")
    for case in CASES:
        assert_case(rows, case)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_input(dbt, name):
    assert table(dbt, name) == [approx(AWKWARD[name][1])]


def test_installing_the_package_adds_no_models(dbt):
    assert not {"daily_metrics", "stg_rankwh__impressions"} & dbt.built.keys()


def test_the_self_test_passes(dbt):
    assert f"figures are right on {dbt.warehouse.dialect}." in dbt.run("run-operation", "rankwh.self_test")


@pytest.mark.parametrize("name", FAULTS)
def test_data_that_would_give_a_wrong_number_stops_the_model(dbt, name):
    status, message = dbt.built[name]
    assert status == "error"
    # The error may go on to quote the SQL, which has the words of every fault.
    assert FAULTS[name][1] in re.search("rankwh: .*", message)[0]


@pytest.mark.parametrize(("number", "remedy"), list(enumerate(WRONG_CALLS.values())), ids=WRONG_CALLS)
def test_a_wrong_argument_is_a_compilation_error(dbt, number, remedy):
    _, message = dbt.built[f"wrong_{number}"]
    assert "Compilation Error" in message
    assert remedy in message


def test_the_manuals_examples_are_the_consumers_models():
    examples = re.findall(r"```sql\n-- (models/\w+\.sql)\n(.*?)```", (ROOT / "docs" / "dbt.md").read_text(), re.DOTALL)
    models = (FIXTURES / "dbt_consumer" / "models").glob("*.sql")
    assert dict(examples) == {f"models/{file.name}": file.read_text() for file in models}
