"""dbt models that call `evaluate` and `replay`, in SQL that every engine takes, and what they must give."""

import json

from pytest import approx

from rankwh.package.rendering import Package
from support.places import FIXTURES
from support.warehouses import TYPES

CASES = [json.loads(line) for line in (FIXTURES / "scoring.jsonl").read_text().splitlines()]
CASE_TYPES = TYPES | {"score": "double", "weight": "double"}
MEASURES = list(dict.fromkeys(measure for case in CASES for measure in case["expected"]))
RESULTS, JUDGMENTS = [("q", "a", 1), ("q", "b", 2)], [("q", "b", 1)]
TABLE = "{{ config(materialized='table') }}"


def select(columns, rows):
    cells = [
        ["null" if value is None else f"'{value}'" if isinstance(value, str) else repr(value) for value in row]
        for row in rows
    ]
    return f"{{{{ rankwh.rows_of({columns.split()}, {cells}) }}}}"


def model(results=RESULTS, judgments=JUDGMENTS, arguments="['rr']", order="position"):
    """The macro after the user's own WITH."""
    return f"""{TABLE}
        with results as ({select(f"query_id item_id {order}", results)}),
        judgments as ({select("query_id item_id grade", judgments)})
        {{{{ rankwh.evaluate('results', 'judgments', {arguments}) }}}}"""


def replay_model(shown=(("r", "a", 1, 0), ("r", "b", 2, 1)), candidate=(("r", "b", 1),), bias="exponent=1"):
    return f"""{TABLE}
        with shown as ({select("request_id item_id position clicked", shown)}),
        candidate as ({select("request_id item_id score", candidate)})
        {{{{ rankwh.replay('shown', 'candidate', {bias}, user_id=none, grade=none) }}}}"""


def cases_model(schema=""):
    """All worked cases at once, each as a group. Its inputs are the tables of `case_tables`."""
    return f"""{TABLE}
        {{{{ rankwh.evaluate('{schema}case_runs', '{schema}case_judgments', {MEASURES},
            score='score', group_by=['name']) }}}}"""


def case_tables():
    tables = {"case_runs": [], "case_judgments": []}
    for case in CASES:
        for table, rows, columns in [
            ("case_runs", case["run"], ["score"]),
            ("case_judgments", case["judgments"], ["grade", *case.get("columns", [])]),
        ]:
            names = ["name", "query_id", "item_id", *columns]
            tables[table] += [dict(zip(names, [case["name"], *row], strict=True)) for row in rows]
    return tables


def assert_case(rows, case):
    columns = {measure: Package().macros.parse_measure(measure)["column"] for measure in case["expected"]}
    own = [row for row in rows if row["name"] == case["name"]]
    assert len(own) == len({query for query, *_ in case["judgments"]})
    means = {measure: sum(row[column] for row in own) / len(own) for measure, column in columns.items()}
    assert means == approx(case["expected"], abs=1e-12)


MARKETS = select("query_id item_id position market", [("q", "a", 2, None), ("q", "a", 1, "de")])
AWKWARD = {
    "from_zero": (
        model([("q", "a", 0), ("q", "b", 1)], arguments="['rr'], first_position=0"),
        {"query_id": "q", "rr": 1 / 2},
    ),
    "rows_twice": (
        model(RESULTS * 2, JUDGMENTS * 2, "['rr', 'precision', 'judged', 'bpref']"),
        {"query_id": "q", "rr": 1 / 2, "precision": 1 / 2, "judged": 1 / 2, "bpref": 1},
    ),
    "null_group": (
        f"""{TABLE} with results as ({MARKETS}),
        judgments as (select *, 1 as grade from results where market is null)
        {{{{ rankwh.evaluate('results', 'judgments', ['rr'], group_by=['market']) }}}}""",
        {"market": None, "query_id": "q", "rr": 1 / 2},
    ),
    "raters": (
        f"""{TABLE} with results as ({select("query_id item_id position", [("q", "a", 1)])}),
        judgments as ({select("query_id item_id who grade", [("q", "a", "x", 3), ("q", "a", "y", 0)])})
        {{{{ rankwh.evaluate('results', 'judgments', ['dcg'], rater='who') }}}}""",
        {"query_id": "q", "dcg": 1.5},
    ),
    "spaced_ids": (
        model([("q r ", "a", 1), ("q r", "\u3000b c", 2)], [("q r", "b\u00a0c ", 1), ("q\u00a0r", "b c", 1)]),
        {"query_id": "q r", "rr": 1 / 2},
    ),
    "mixed_id_types": (
        model([(1, 7, "10"), (1, 8, "9")], [("1", "007", 1), ("1", "8", 1)], "['rr', 'recall']"),
        {"query_id": "1", "rr": 1 / 9, "recall": 1 / 2},
    ),
}
FAULTS = {
    "position_zero": (model([("q", "a", 0), ("q", "b", 1)]), "first_position=0"),
    "relevant_at_zero": (model([("q", "b", 0)], arguments="['ndcg', 'ap']"), "first_position=0"),
    "shared_position": (model([("q", "a", 1), ("q", "b", 1)]), "query q has two items in one position"),
    "contradiction": (
        model(judgments=[("q", "b", 1), ("q", "b", 0)]),
        "item b of query q has judgments that disagree",
    ),
    "null_grade": (model(judgments=[("q", "b", 1), ("q", "a", None)]), "null, NaN or infinite grade"),
    "null_id": (model([("q", "a", 1), ("q", None, 2)]), "no query id or no item id"),
    "empty_id": (model([("q", "a", 1), ("q", " ", 2)]), "no query id or no item id"),
    "nan_score": (model([("q", "b", "NaN")], arguments="score='score'", order="score"), "null or NaN score"),
    "no_common_query": (model(judgments=[("r", "b", 1)]), "no query in common"),
    "replay_of_nothing": (replay_model(candidate=[("s", "b", 1)]), "no request in common"),
    "replay_of_nan": (replay_model(candidate=[("r", "b", "NaN")]), "null or NaN score"),
    "replay_of_a_clash": (replay_model([("r", "a", 1, 0), ("r", "b", 1, 1)]), "two rows for one position"),
    "replay_past_the_curve": (replay_model(bias="curve=[1]"), "below the end of the curve"),
}
