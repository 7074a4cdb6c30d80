"""`rankwh pull`, from a DuckDB file that is laid out as dbt leaves one. tests/dbt pulls from dbt's own tables."""

import json
import shutil
import tomllib
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow.parquet
import pytest

import rankwh
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.package.rendering import Package
from rankwh.pulling import copying
from rankwh.pulling.following import settings_of, write_settings
from rankwh.pulling.streaming import write_rows
from support.places import free_port
from support.project import DAY, Project, at, shown
from support.storage import as_dbt_leaves_it

pytestmark = pytest.mark.usefixtures("no_catalog")
NEXT = "2023-07-16"


class Shop(Project):
    @property
    def source(self):
        return self.folder / "dbt.duckdb"

    def change(self, sql):
        with duckdb.connect(self.source) as connection:
            connection.execute(sql)

    def pull(self):
        return [str(row["dt"]) for row in rankwh.pull(self.source, config=self.config)]

    def rebuild(self, day):
        self.change(f"""
            update recommendation_metrics set clicks = 7 where dt = '{day}';
            update rankwh_built_days set invocation_id = 'second' where dt = '{day}'""")


@pytest.fixture(scope="module")
def first_pull(tmp_path_factory, no_catalog):
    rows = [*shown("r1", "ab", user_id="ann", click=True), *shown("r2", "a", at(33), user_id="bob", click=True)]
    runner, shop = Project(tmp_path_factory.mktemp("runner")).logs(rows), Shop(tmp_path_factory.mktemp("shop"))
    runner.build(DAY, NEXT)
    as_dbt_leaves_it(runner, shop.source)
    assert shop.pull() == [DAY, NEXT]
    return shop


@pytest.fixture
def shop(first_pull, tmp_path):
    shutil.copytree(first_pull.folder, tmp_path / "shop")
    return Shop(tmp_path / "shop")


def test_only_the_days_that_dbt_has_built_again_are_copied(shop):
    assert set(TABLES) | {EXPOSURE} == set(Package().macros.daily_tables())
    assert shop.pull() == []
    shop.rebuild(NEXT)
    assert shop.pull() == [NEXT]
    assert shop.column("clicks") == {"r1": 2, "r2": 7}
    [run] = shop.query("select distinct built_at, seen_until from runs")
    assert run == {"built_at": datetime(2023, 7, 20, 3), "seen_until": json.dumps({"impression": str(at(33))})}


@pytest.mark.parametrize("is_under_way", [False, True], ids=["before the pull", "during it"])
@pytest.mark.parametrize(
    "step",
    [
        "delete from rankwh_started_days",
        "update rankwh_started_days set started_at = '2023-07-21 03:00:00.000000'",
        "delete from rankwh_built_days",
    ],
)
def test_a_day_that_dbt_is_building_stays_as_it_was(shop, monkeypatch, caplog, step, is_under_way):
    shop.rebuild(NEXT)
    step += f" where dt = '{NEXT}'"
    if is_under_way:
        # DuckDB admits no writer beside a reader, so the second look at the ledger is taken from a changed copy.
        later = Shop(shop.folder / "later")
        shutil.copy(shop.source, later.source)
        later.change(step)
        with copying.DuckDB(later.folder) as engine, copying.open_source(str(later.source), None, engine) as source:
            looks = iter([copying.read_builds, lambda _, builds=copying.read_builds(source): builds])  # noqa: B008
        monkeypatch.setattr(copying, "read_builds", lambda source: next(looks)(source))
    else:
        shop.change(step)
    assert shop.pull() == [] and f"dbt has not finished {NEXT}" in caplog.text
    assert shop.column("clicks") == {"r1": 2, "r2": 1}


def test_a_day_whose_table_lacks_rows_is_left_and_the_others_are_copied(shop):
    shop.rebuild(DAY)
    shop.rebuild(NEXT)
    shop.change("delete from shown_items where item_id = 'b'")
    assert shop.pull() == [NEXT]
    assert shop.column("clicks") == {"r1": 2, "r2": 7}


def test_a_refused_day_brings_its_cause_and_no_figures(shop):
    shutil.rmtree(shop.warehouse)
    shop.change(f"""
        update daily_status set status = 'refused', detail = 'its clock is wrong.' where dt = '{NEXT}';
        delete from rankwh_built_days where dt = '{NEXT}'""")
    assert shop.pull() == [DAY]
    assert shop.table("daily_status")[1] == {
        "dt": date(2023, 7, 16),
        "status": "refused",
        "detail": "its clock is wrong.",
    }


def test_forgotten_users_and_pruned_days_stay_away(shop):
    rankwh.forget("bob", config=shop.config)
    rankwh.prune(NEXT, config=shop.config)
    assert shop.pull() == []
    shop.rebuild(DAY)
    shop.rebuild(NEXT)
    assert shop.pull() == [NEXT]
    assert shop.column("clicks") == {"r2": 7} and shop.column("user_id") != {"r2": "bob"}


def test_settings_that_name_logs_must_have_dbts_rules(shop):
    text = shop.logs(shown("r", "a", click=True), settings="k = 3").config.read_text()
    with pytest.raises(rankwh.InputError, match="k is 10 in dbt, and 3 here"):
        shop.pull()
    assert shop.config.read_text() == text


def test_the_settings_follow_the_vars_and_keep_the_teams_own_keys(project):
    project.settings('# Ours.\nmemory_limit = "1GB"\nk = 3\n[surfaces.search.bias]\nexponent = 1\n[alerts]\n')
    variables = {
        "inputs": ["events", "judgments"],
        "timezone": "Asia/Tokyo",
        "first_position": 0,
        "event_types": {"Tap": "click"},
        "dimensions": ["country"],
        "shuffled": "random",
        "surfaces": {"search": {"k": 5}, "similar": None},
        "metrics": {"clicky": {"numerator": "clicks > 0"}},
    }
    assert write_settings(project.config, variables) and not write_settings(project.config, variables)
    text, settings = project.config.read_text(), rankwh.load_settings(project.config)
    assert text.startswith("# Ours.") and "impressions" not in tomllib.loads(text)
    assert (settings.memory_limit, settings.k, settings.on("search").bias.exponent) == ("1GB", 10, 1)
    in_dbt = Package(variables=variables | {"events": "events", "judgments": "judgments"}).macros.rules()
    assert settings.rules == settings_of(variables).rules == in_dbt
    with pytest.raises(rankwh.InputError, match=r"\[impressions\] is missing(.|\n)*rankwh pull"):
        project.build()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("postgresql://ann:hunter2@127.0.0.1:PORT/shop", "cannot read the source"),
        ("postgresql://ann@127.0.0.1:PORT/shop?password=hunter2&sslmode=hunter2", "cannot read the source"),
        ("postgresql://ann:x@hunter2@127.0.0.1:PORT/shop", "write @ as %40"),
        ("postgresql://ann:hunter2/shop", "neither a DuckDB file nor an address"),
        ("host=127.0.0.1 password=hunter2", "neither a DuckDB file nor an address"),
        ("acme://ann:hunter2@127.0.0.1/shop", "no driver for acme://"),
        ("nowhere.duckdb", "nowhere.duckdb is no file"),
        (__file__, "cannot be opened as a DuckDB file"),
    ],
    ids=range(8),
)
def test_a_bad_source_gets_a_message_without_its_password(project, source, words):
    result = project.run("pull", source.replace("PORT", str(free_port())))
    assert result.exit_code == 2 and words in result.stderr and "hunter2" not in result.output
    assert not list(project.folder.iterdir())


def test_the_remedy_for_a_day_that_is_missing_is_dbts(shop):
    remedy = "`dbt build --vars '{first_day: 2023-07-01, last_day: 2023-07-01}'` and then `rankwh pull`"
    assert remedy in shop.run("lists", "--date", "2023-07-01").stderr


def test_a_schema_without_dbts_tables_is_refused(shop):
    assert "--schema" in shop.run("pull", shop.source, "--schema", "other").stderr


def test_rows_are_written_as_they_arrive(tmp_path):
    file, sizes = tmp_path / "rows.parquet", []

    def rows():
        for nth in range(50_000):
            if nth == 49_999:
                sizes.append(file.stat().st_size)
            yield nth, Decimal(nth) / 4 if nth else None

    write_rows(rows(), {"nth": "BIGINT", "share": "DOUBLE"}, file)
    assert sizes[0] > file.stat().st_size / 2
    assert pyarrow.parquet.read_table(file)["share"].to_pylist() == [None, *(nth / 4 for nth in range(1, 50_000))]
