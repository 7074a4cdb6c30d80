"""Under dbt, the staging models read ids as the runner does, and an attribute is published in the runner's spelling."""

import pytest

from support.dbt import Dbt
from support.places import FIXTURES
from support.project import Project, shown
from support.warehouses import TYPES, Postgres

pytestmark = pytest.mark.engines


def test_ids_and_attributes_mean_what_they_mean_to_the_runner(postgres, tmp_path):
    rows = [
        *shown(" r\u00a01\u3000", [45000000.0], user_id=" NULL ", click=True, tier=1, size=2.0),
        *shown("r 1", [7.0], start=2, user_id="", click=True, tier=2, size=2.5),
    ]
    warehouse = Postgres(postgres)
    warehouse.load("raw", rows, TYPES | {"item_id": "double", "tier": "integer", "size": "double"})
    dbt = Dbt(FIXTURES / "dbt_daily", tmp_path / "dbt", warehouse)
    unused = dict.fromkeys(["events", "items", "dimensions"])
    dbt.set_vars(impressions="public.raw", attributes=["tier", "size"], grades={"formula": "tier * 2"}, **unused)
    dbt.run("run", "--select", "+daily_attribute_exposure", "+shown_items")
    runner = Project(tmp_path / "runner")
    runner.write("raw.parquet", rows)
    runner.settings(
        'attributes = ["tier", "size"]\ngrades.formula = "tier * 2"\nimpressions.path = "raw.parquet"'
    ).build()

    for query in (dbt.rows, runner.query):
        ids = query("select request_id, item_id from shown_items order by position")
        assert [tuple(row.values()) for row in ids] == [("r 1", "45000000"), ("r 1", "7")]
        values = query("select value from daily_attribute_exposure order by attribute, position")
        assert [row["value"] for row in values] == ["2", "2.5", "1.0", "2.0"]
    assert dbt.rows("select distinct user_id from stg_rankwh__impressions") == [{"user_id": None}]
