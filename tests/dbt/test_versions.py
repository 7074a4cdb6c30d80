"""The manual's set-up on the oldest and the newest dbt-core, and on Fusion."""

import csv
import re

import pytest
import yaml
from pytest import approx

from support.dbt import Dbt
from support.places import FIXTURES, ROOT
from support.project import DAY, Project, assert_same_tables
from support.tangled import FIRST_DAY
from support.tangled_shop import MISSING, VARIABLES, build_with_the_runner, load, tangled_shop
from support.warehouses import DuckDB, installed

pytestmark = [pytest.mark.engines, pytest.mark.xdist_group("versions")]


def project_on(version, name, tmp_path, monkeypatch):
    if version == "fusion":
        # Fusion downloads its driver for DuckDB unless it finds one.
        library = installed("conda") / "lib" / "libduckdb.so"
        (tmp_path / "libadbc_driver_duckdb.so").symlink_to(library)
        driver = f'[Driver]\nentrypoint = "duckdb_adbc_init"\nshared = "{library}"'
        (tmp_path / "duckdb.toml").write_text(f'manifest_version = 1\nname = "duckdb"\n{driver}')
        for variable in ("ADBC_DRIVER_PATH", "LD_LIBRARY_PATH"):
            monkeypatch.setenv(variable, str(tmp_path))
    program = [installed(version) / "bin" / "dbt", *(["--no-version-check"] if version == "fusion" else [])]
    return Dbt(FIXTURES / name, tmp_path / "dbt", DuckDB(tmp_path), program)


def assert_no_warning(printed):
    assert not re.search(r"\[warn|deprecat", printed, re.IGNORECASE), printed


@pytest.mark.parametrize("version", ["dbt-1.10", "dbt-1.12", "fusion"])
def test_the_manuals_set_up_builds_the_worked_case_without_a_warning(version, tmp_path, monkeypatch):
    dbt = project_on(version, "dbt_daily", tmp_path, monkeypatch)
    for name in ("impressions", "events"):
        dbt.rows(f"create table raw_{name} as from '{FIXTURES}/shop/{name}.csv'")
    dbt.write("models/scores.sql", "{{ rankwh.case_of_measures().sql }}")
    assert_no_warning(dbt.run("build"))

    assert dbt.rows("select rr from scores where query_id = 'tied'") == [{"rr": 1 / 2}]
    expected = list(csv.DictReader((FIXTURES / "shop" / "expected.csv").read_text().splitlines()))
    found = dbt.rows("select request_id, ndcg from recommendation_metrics order by request_id")
    assert found == [approx({"request_id": row["request_id"], "ndcg": float(row["ndcg"])}) for row in expected]


def test_the_manual_shows_that_set_up():
    [shown] = re.findall(r"```yaml\n# dbt_project.yml\n(.*?)```", (ROOT / "docs" / "dbt.md").read_text(), re.DOTALL)
    assert (
        yaml.safe_load(shown).items()
        <= yaml.safe_load((FIXTURES / "dbt_daily" / "dbt_project.yml").read_text()).items()
    )


def test_fusion_builds_the_runners_tables_in_two_runs(tmp_path, monkeypatch):
    """Fusion has a Jinja of its own, so it gets the tangled logs too."""
    dbt, logs = project_on("fusion", "dbt_daily", tmp_path, monkeypatch), tangled_shop(requests=200)
    dbt.set_vars(**VARIABLES, items="raw_items")
    load(dbt.warehouse, logs, MISSING)
    dbt.run("run", variables={"last_final_day": FIRST_DAY})
    dbt.run("run")
    # Fusion may render a model early, and must not do so before the open days are known.
    [compiled] = dbt.folder.glob("target/compiled/**/int_rankwh__credits.sql")
    assert f"dt between date '{DAY}'" in compiled.read_text()
    assert_same_tables(build_with_the_runner(Project(tmp_path / "runner"), logs), dbt.rows)
    assert "package:rankwh" in dbt.run("run", "--full-refresh", "--select", "daily_metrics", check=False)


def test_on_fusion_too_installing_the_package_adds_only_macros(tmp_path, monkeypatch):
    dbt = project_on("fusion", "dbt_consumer", tmp_path, monkeypatch)
    assert_no_warning(dbt.run("build"))
    assert "query_scores" in dbt.results() and not [
        name for name in dbt.results() if "rankwh" in name or "daily" in name
    ]
    assert dbt.rows("from first_page_map") == [approx({"map": (1 / 4 + 1 / 2 + 0) / 3})]
    assert "figures are right on duckdb." in dbt.run("run-operation", "rankwh.self_test")
