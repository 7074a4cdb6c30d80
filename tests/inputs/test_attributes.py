"""An attribute is read as the formula uses it, however the file spells it."""

import pytest

from support.project import shown


def grades(project, formula, first, second, suffix="csv", **sections):
    rows = shown("r", "a", click=1, **first) + shown("r", "b", start=2, click=1, **second)
    project.write(f"log.{suffix}", rows)
    attributes = [name for name in first if name != "select"]
    project.settings(
        f'timezone = "Asia/Shanghai"\nattributes = {attributes}\n[impressions]\npath = "log.{suffix}"\n'
        f'[grades]\nformula = "{formula}"\n' + "".join(f"[{name}]\n{body}\n" for name, body in sections.items())
    ).stage()
    return [row["grade"] for row in project.query("select grade from request_items order by item_id")]


def test_true_equals_one(project):
    assert grades(project, "2 * (promo = 1)", {"promo": "true"}, {"promo": "False"}) == [2, 0]


def test_true_equals_one_in_a_mapping_too(project, read):
    rows = shown("r", "a", hit="true") + shown("s", "a", hit="false")
    project.logs(rows, **{"impressions.columns": 'click = "hit = 1"'})
    assert read("impressions", "click") == [(True,), (False,)]


def test_nan_is_unknown_and_not_above_every_number(project):
    formula = "case when price > 5 then 2 else 1 end"
    assert grades(project, formula, {"price": float("nan")}, {"price": 6.0}, "parquet") == [1, 2]


@pytest.mark.parametrize("condition", ["released < ends", "released < '2023-02-01' and ends > released"])
def test_dates_are_compared_as_dates_of_the_configured_zone(project, condition):
    early, late = ({"released": day, "ends": "2023-02-01"} for day in ("31/01/2023 23:59", "01/02/2023"))
    assert grades(project, condition, early, late) == [1, 0]


def test_numbers_that_are_only_compared_stay_numbers(project):
    assert grades(project, "price < cap", {"price": "9,5", "cap": 10}, {"price": "10,5", "cap": 10}) == [1, 0]


def test_a_signal_may_be_called_select(project):
    assert grades(project, "select * 2", {"select": 1}, {"select": 0}, signals='select = "any"') == [2, 0]
