"""The consumer project under real dbt, on DuckDB and PostgreSQL. dbt is slow to start, so each builds once."""

import json
import math
import re

import pytest
from pytest import approx

from rankwh.reference import counterfactual as reference
from support.dbt import Dbt
from support.places import FIXTURES, ROOT

CASES = [json.loads(line) for line in (FIXTURES / "scoring.jsonl").read_text().splitlines()]
RESULTS, JUDGMENTS = "('q', 'a', 1), ('q', 'b', 2)", "('q', 'b', 1)"


def model(results=RESULTS, judgments=JUDGMENTS, arguments="['rr']", order="position", extra=()):
    """The macro after the user's own WITH."""
    return f"""{{{{ config(materialized='table') }}}}
        with results (query_id, item_id, {order}) as (values {results}),
        judgments ({", ".join(["query_id", "item_id", "grade", *extra])}) as (values {judgments})
        {{{{ rankwh.evaluate('results', 'judgments', {arguments}) }}}}"""


def case_model(case):
    run, judgments = (", ".join(str(tuple(row)) for row in case[name]) for name in ("run", "judgments"))
    arguments = f"{list(case['expected'])}, score='score', ts='cast(ts as timestamp)'"
    return model(run, judgments, arguments, "score", case.get("columns", ()))


def replay_model(impressions="('r', 'a', 1, 0), ('r', 'b', 2, 1)", candidate="('r', 'b', 1)", bias="exponent=1"):
    return f"""{{{{ config(materialized='table') }}}}
        with shown (request_id, item_id, position, clicked) as (values {impressions}),
        candidate (request_id, item_id, score) as (values {candidate})
        {{{{ rankwh.replay('shown', 'candidate', {bias}, user_id=none, grade=none) }}}}"""


MODELS = {
    "replay_by_exponent": replay_model(),
    **{f"case_{case['name']}": case_model(case) for case in CASES},
    "from_zero": model("('q', 'a', 0), ('q', 'b', 1)", arguments="['rr'], first_position=0"),
    "rows_twice": model(f"{RESULTS}, {RESULTS}", f"{JUDGMENTS}, {JUDGMENTS}", "['rr', 'precision', 'judged', 'bpref']"),
    "mixed_id_types": model("(1, 7, '10'), (1, 8, '9')", "('1', '007', 1), ('1', '8', 1)", "['rr', 'recall']"),
    "scored": "select search as query_id, sku as item_id, probability as score from {{ ref('predictions') }} "
    "where model = 'new'",
    "ordered_twice": "select * from (values ('q', 'a', 1, 0), ('q', 'b', 2, 1)) "
    "as given (query_id, item_id, position, score)",
    "only_a_score": "with judged (query_id, item_id, grade) as (values ('q', 'a', 1)) "
    "{{ rankwh.evaluate(ref('scored'), 'judged', ['rr']) }}",
}
FAULTS = {
    "position_zero": (model("('q', 'a', 0), ('q', 'b', 1)"), "first_position=0"),
    "relevant_at_zero": (model("('q', 'b', 0)", arguments="['ndcg', 'ap']"), "first_position=0"),
    "shared_position": (model("('q', 'a', 1), ('q', 'b', 1)"), "query q has two items in one position"),
    "contradiction": (model(judgments="('q', 'b', 1), ('q', 'b', 0)"), "item b of query q has judgments that disagree"),
    "null_grade": (model(judgments="('q', 'b', 1), ('q', 'a', null)"), "null, NaN or infinite grade"),
    "null_id": (model("('q', 'a', 1), ('q', null, 2)"), "no query id or no item id"),
    "nan_score": (model("('q', 'b', 'NaN')", arguments="score='score'", order="score"), "null or NaN score"),
    "two_orders": (
        "{{ config(materialized='table') }} with judged (query_id, item_id, grade) as (values ('q', 'a', 1)) "
        "{{ rankwh.evaluate(ref('ordered_twice'), 'judged', ['rr']) }}",
        "one order by position and another by score",
    ),
    "no_common_query": (model(judgments="('r', 'b', 1)"), "no query in common"),
    "replay_of_nothing": (replay_model(candidate="('s', 'b', 1)"), "no request in common"),
    "replay_of_nan": (replay_model(candidate="('r', 'b', 'NaN')"), "null or NaN score"),
    "replay_of_a_clash": (replay_model("('r', 'a', 1, 0), ('r', 'b', 1, 1)"), "two rows for one position"),
    "replay_past_the_curve": (replay_model(bias="curve=[1]"), "below the end of the curve"),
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


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def dbt(request, tmp_path_factory):
    server = request.getfixturevalue("postgres_server").another() if request.param == "postgres" else None
    project = Dbt(FIXTURES / "dbt_consumer", tmp_path_factory.mktemp("dbt") / "consumer", server)
    for name, sql in (MODELS | {name: sql for name, (sql, _) in FAULTS.items()}).items():
        project.write(f"models/{name}.sql", sql)
    for number, call in enumerate(WRONG_CALLS):
        # Only when it runs: an error in parsing would stop the other models.
        project.write(f"models/wrong_{number}.sql", f"{{{{ rankwh.evaluate({call}) if execute }}}}")
    project.write("models/replay_with_no_curve.sql", "{{ rankwh.replay('a', 'b') if execute }}")
    printed = project.run("build", check=False)
    assert (project.folder / "target" / "run_results.json").exists(), printed
    return project


def table(dbt, name):
    status, message = dbt.results()[name]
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
    # By bytes, the tied a comes before B when descending; by the en-US collation it would not.
    assert found == {("old", "de", "q"): 1 / 2, ("old", None, "q"): 1 / 2, ("new", "de", "q"): 1, ("new", None, "q"): 0}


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
    assert "give either curve" in dbt.results()["replay_with_no_curve"][1]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_worked_case(dbt, case):
    _, *columns = zip(*(row.values() for row in table(dbt, f"case_{case['name']}")), strict=True)
    assert [sum(column) / len(column) for column in columns] == approx(list(case["expected"].values()), abs=1e-12)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("from_zero", {"query_id": "q", "rr": 1 / 2}),
        ("rows_twice", {"query_id": "q", "rr": 1 / 2, "precision": 1 / 2, "judged": 1 / 2, "bpref": 1}),
        ("mixed_id_types", {"query_id": "1", "rr": 1 / 9, "recall": 1 / 2}),
        ("only_a_score", {"query_id": "q", "rr": 1 / 2}),
    ],
)
def test_awkward_input(dbt, name, expected):
    assert table(dbt, name) == [approx(expected)]


@pytest.mark.parametrize("name", FAULTS)
def test_data_that_would_give_a_wrong_number_stops_the_model(dbt, name):
    status, message = dbt.results()[name]
    assert status == "error"
    # DuckDB goes on to quote the SQL, which has the words of every fault.
    assert FAULTS[name][1] in message.split("LINE")[0]


@pytest.mark.parametrize(("number", "remedy"), list(enumerate(WRONG_CALLS.values())), ids=WRONG_CALLS)
def test_a_wrong_argument_is_a_compilation_error(dbt, number, remedy):
    _, message = dbt.results()[f"wrong_{number}"]
    assert "Compilation Error" in message
    assert remedy in message


def test_the_manuals_examples_are_the_consumers_models():
    examples = re.findall(r"```sql\n-- (models/\w+\.sql)\n(.*?)```", (ROOT / "docs" / "dbt.md").read_text(), re.DOTALL)
    models = (FIXTURES / "dbt_consumer" / "models").glob("*.sql")
    assert dict(examples) == {f"models/{file.name}": file.read_text() for file in models}
