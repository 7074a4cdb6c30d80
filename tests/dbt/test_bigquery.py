"""BigQuery's dialect on Google's reference executor. No dbt adapter reaches it, so the runner renders the package."""

import jinja2
import pytest
from pytest import approx

from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.package.rendering import Package
from support.evaluations import AWKWARD, CASE_TYPES, CASES, FAULTS, assert_case, case_tables, cases_model
from support.googlesql import GoogleSQL
from support.project import Project, assert_same_tables
from support.tangled import FIRST_DAY, LAST_DAY
from support.tangled_shop import VARIABLES, build_with_the_runner, load, tangled_shop
from support.texts import AWKWARD_TEXTS, indented_literals

pytestmark = [pytest.mark.engines, pytest.mark.xdist_group("bigquery")]
MACROS = Package("bigquery").macros


@pytest.fixture(scope="module")
def google():
    return GoogleSQL()


def rendered(model):
    return jinja2.Template(model).render(rankwh=MACROS, config=lambda **_: "")


def test_the_cases_of_the_self_test(google):
    for case in MACROS.worked_cases():
        assert MACROS.wrong_figures(case, google.tuples(case["sql"])) == []


def test_the_worked_cases(google):
    for name, rows in case_tables().items():
        google.load(name, rows, CASE_TYPES)
    rows = google.rows(rendered(cases_model()))
    for case in CASES:
        assert_case(rows, case)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_input(google, name):
    model, expected = AWKWARD[name]
    assert google.rows(rendered(model)) == [approx(expected)]


@pytest.mark.parametrize("name", FAULTS)
def test_data_that_would_give_a_wrong_number_stops_the_query(google, name):
    model, words = FAULTS[name]
    with pytest.raises(Exception, match=f"rankwh: .*{words}"):
        google.rows(rendered(model))


def test_literals(google):
    assert google.tuples(indented_literals("bigquery")) == [AWKWARD_TEXTS]


def test_the_daily_models_give_the_runners_tables(google, tmp_path):
    logs = tangled_shop(requests=25)
    variables = VARIABLES | {"first_day": FIRST_DAY, "last_day": LAST_DAY, "last_final_day": LAST_DAY}
    load(google, logs)
    for name in logs:
        # Under dbt, the staging models ask for the type of a time, and make this change.
        time, columns = "published_at" if name == "items" else "ts", list(google.rows(f"from raw_{name}")[0])
        [(kind,)] = google.tuples(f"select {MACROS.spell('type_of', [f'max({time})'])} from raw_{name} where false")
        in_utc = MACROS.in_utc(
            time, "instant" if MACROS.is_instant(kind.lower()) else "local time", VARIABLES["timezone"]
        )
        google.create(f"utc_{name}", f"select * replace ({in_utc} as {time}) from raw_{name}")
        variables |= {name: f"utc_{name}", f"{name}_columns": columns}
    for model in Package("bigquery", variables).plan(*TABLES, EXPOSURE):
        google.create(model.name, model.sql)

    def rows(sql):
        """No dbt has asked for the attributes' types, so the models cannot know that a value of 4 is to read 4.0."""
        return [
            row | {"value": str(float(row["value"]))} if row.get("attribute") == "length" and row["value"] else row
            for row in google.rows(sql)
        ]

    assert_same_tables(build_with_the_runner(Project(tmp_path), logs), rows)
