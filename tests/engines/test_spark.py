"""The daily job on two executor processes gives the tables that DuckDB gives. Each build takes a minute."""

import shutil
import subprocess
import sys
import tempfile
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path

import fsspec
import pyarrow
import pyarrow.csv
import pyarrow.parquet
import pytest
from pytest import approx

import rankwh
from rankwh.daily.logs import open_logs
from rankwh.package.days import Span
from support.cluster import STRANGER, as_stranger, cluster_options
from support.project import DAY, Project, assert_same_tables, event, shown
from support.storage import second_release
from support.tangled import FIRST_DAY, LAST_DAY
from support.tangled_shop import build_with_the_runner, tangled_shop
from support.texts import AWKWARD_TEXTS, indented_literals
from support.trackers import TRACKERS

SPARK = 'engine = "spark"\n'


@pytest.fixture(scope="module")
def spark_home():
    if not find_spec("pyspark") or not shutil.which("java"):
        pytest.skip("Spark needs Java, and the extra `spark`")
    return Path(find_spec("pyspark").origin).parent


@pytest.fixture(scope="module")
def storage():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o1777)
        yield Path(folder)


@pytest.fixture(scope="module")
def spark(spark_home, storage):
    """The application that rankwh joins, as it would a user's own."""
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        environment = {"SPARK_HOME": spark_home, "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_IP": "127.0.0.1"}
        for name, value in environment.items():
            patch.setenv(name, str(value))
        session = SparkSession.builder.config(map=cluster_options(spark_home, storage)).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def mounted(storage, tmp_path):
    """A project that the executors may read, as on NFS."""
    return Project(storage / tmp_path.name / "it's [spark] dt=1")


def test_spark_builds_duckdbs_tables_in_the_warehouse_and_the_catalog(spark, tmp_path):
    logs = tangled_shop(requests=200)
    on_duckdb = build_with_the_runner(Project(tmp_path / "duckdb"), logs)
    for name in ("impressions", "events"):
        as_text = pyarrow.csv.ConvertOptions(column_types={column: "string" for row in logs[name] for column in row})
        rows = pyarrow.csv.read_csv(on_duckdb.folder / f"{name}.csv", convert_options=as_text)
        spark.createDataFrame(rows).write.saveAsTable(f"raw_{name}")
    settings = on_duckdb.config.read_text().replace('path = "impressions.csv"', 'table = "raw_impressions"')
    settings = settings.replace('path = "events.csv"', 'sql = "select * from raw_events"')
    on_spark = Project(tmp_path / "spark").settings(f'{SPARK}{settings}\n[spark]\ndatabase = "daily"')
    on_spark.write("items.csv", logs["items"])
    on_spark.build(FIRST_DAY, LAST_DAY)

    assert_same_tables(on_duckdb, on_spark.query)
    assert {row["engine"] for row in on_spark.table("runs")} == {"spark"}

    drilldown = f"""SELECT category, AVG(ndcg) as avg_ndcg, PERCENTILE(ndcg, 0.5) as p50_ndcg
        FROM recommendation_metrics WHERE dt = '{DAY}'
        GROUP BY category ORDER BY avg_ndcg DESC"""
    spark.sql("use daily")
    assert [row.asDict() for row in spark.sql(drilldown).collect()] == [
        approx(row) for row in on_duckdb.query(drilldown)
    ]
    assert spark.sql("show partitions daily_metrics").count() == len(Span.parse(FIRST_DAY, LAST_DAY))


def test_the_executors_are_another_user_who_cannot_open_the_drivers_files(spark, spark_home, project, tmp_path):
    if not as_stranger(spark_home):
        pytest.skip(f"it takes root and setpriv to run the executors as {STRANGER}, who must be able to read Spark")
    system = "reflect('java.lang.System', '{}', '{}')".format
    facts = f"{system('getProperty', 'user.name')}, {system('getenv', 'SPARK_EXECUTOR_DIRS')}"
    assert [user for user, _ in set(spark.sql(f"select {facts} from range(0, 40, 1, 40)").collect())] == [STRANGER] * 2
    project.write("log.parquet", shown("r", "a", click=1))
    with pytest.raises(rankwh.InputError, match=r"executors cannot open log\.parquet"):
        project.settings(f'{SPARK}[impressions]\npath = "log.parquet"').build()


def test_rows_go_to_the_cluster_and_back_in_pieces(spark, project, tmp_path, monkeypatch):
    from rankwh.engines import spark_transfer
    from rankwh.engines.spark import Spark

    monkeypatch.setattr(spark_transfer, "PIECE_ROWS", 16)
    folders = {date(2023, 7, day): tmp_path / str(day) for day in (15, 16, 20)}
    with Spark(tmp_path, rankwh.load_settings(project.logs(shown("r", "a")).config)) as engine:
        rows = engine.from_local(f"select n, date '{DAY}' + (n % 3)::int as dt from range(60) as numbers(n)")
        engine.publish("numbers", rows, folders, "snappy")
        pieces = [len(piece) for piece in spark_transfer.pieces_of(engine.execute("select * from numbers"))]
    assert sum(pieces) == 40 and max(pieces) <= 16
    written = [sorted(pyarrow.parquet.read_table(folder)["n"].to_pylist()) for folder in folders.values()]
    assert written == [list(range(0, 60, 3)), list(range(1, 60, 3)), []]


def test_types_that_spark_lacks_reach_it_in_the_nearest_one(spark, project, tmp_path):
    from rankwh.engines.spark import Spark

    noon = f"'{DAY} 12:00:00.123456789'"
    values = f"""{2**64 - 1}::ubigint as id, [255::utinyint] as list, {{'ts': {noon}::timestamp_ns}} as hit,
        {noon}::timestamptz as instant, map {{'k': time '12:00'}} as times, null as nothing"""
    with Spark(tmp_path, rankwh.load_settings(project.logs(shown("r", "a")).config)) as engine:
        rows = engine.from_local(f"select {values}")
        [row] = engine.rows(f"select id, list, hit.ts, instant, times, nothing from ({rows})")
    noon = datetime(2023, 7, 15, 12, 0, 0, 123456)
    assert list(row.values()) == [2**64 - 1, [255], noon, noon, {"k": "12:00:00.000000"}, None]


def test_sparks_catalog_gets_the_statuses_of_a_migration_and_of_a_refusal(spark, project):
    text = second_release(project).config.read_text()
    project.write("2023-07-20.csv", shown("r", "a", "2023-07-20 09:00:00", query="q", click="perhaps"))
    project.settings(f'{SPARK}{text}[spark]\ndatabase = "upgraded"')
    with pytest.raises(rankwh.InputError, match=r"2023-07-20\.csv, line 2, request r: unreadable click"):
        project.build("2023-07-20")
    statuses = {row["dt"].day: row["status"] for row in spark.sql("select * from upgraded.daily_status").collect()}
    assert statuses == {13: "final", 14: "doubtful", 15: "final", 16: "provisional", 20: "refused"}


def test_literals_on_spark(spark):
    assert tuple(spark.sql(indented_literals("spark")).first()) == AWKWARD_TEXTS


def test_both_engines_read_a_file_alike(spark, mounted, tmp_path):
    """Reading alone, which is quick, on the spellings and shapes that each engine has its own SQL for."""
    times = ["2023-10-29 02:30:00", "2023-10-29T02:30:00+05:30", "1698543000123", "29/10/2023 9:05", "soon", None]
    lists = [["a", "007"], [], [7], "a|b", None]
    rows = [
        {"request_id": f"r{n}", "ts": ts, "items": lists[n % 5], "hit": {"ms": n}, "revenue": "1.234,5", "click": "Yes"}
        for n, ts in enumerate(times * 5)
    ]
    mounted.write("logs/model=a%2Fb/a.jsonl", rows)
    mounted.write("logs/b.parquet", shown(7.0, [1], 1698543000, hit={"ms": 1}, click=2, user_id="NULL"))
    mounted.write("events.csv", [event("click", "a", "r0", "23|29|10T09")])
    sections = """[impressions]\npath = "logs"\n[impressions.columns]\ndwell = "hit.ms / 1000 * position"
        revenue = "case when position = 1 then revenue end"
        click = "case when item_id is not null then click end"
        [events]\npath = "events.csv"\ntimestamp_format = "%y|%d|%mT%H" """

    def staged(engine):
        mounted.settings(f'engine = "{engine}"\ntimezone = "Europe/Berlin"\nmax_rejected = 1\n{sections}')
        with open_logs(rankwh.load_settings(mounted.config), Span.parse("2023-10-29"), tmp_path) as logs:
            found = [logs.engine.rows(f"select * from source_{name}") for name in ("impressions", "events")]
        return [sorted(map(repr, rows)) for rows in found]

    assert staged("spark") == staged("duckdb")


@pytest.mark.parametrize("preset", TRACKERS)
def test_both_engines_read_a_preset_alike(spark, mounted, tmp_path, preset):
    files = TRACKERS[preset].write(mounted)
    paths = {"impressions": files[0]} | ({} if preset == "mind" else {"events": files[-1]})
    sections = "".join(f'[{name}]\npath = "{file}"\npreset = "{preset}"\n' for name, file in paths.items())

    def staged(engine):
        mounted.settings(f'engine = "{engine}"\n{sections}')
        with open_logs(rankwh.load_settings(mounted.config), Span.parse(DAY), tmp_path) as logs:
            return [sorted(map(repr, logs.engine.rows(f"select * from source_{name}"))) for name in paths]

    assert staged("spark") == staged("duckdb")


def test_both_engines_take_the_spaces_off_a_query(spark, mounted, tmp_path):
    queries = ["shoes ", "\u3000shoes\u2003", "red\u00a0hats\u00a0", "  "]
    mounted.write("log.parquet", [shown(n, "a", query=query, click=1)[0] for n, query in enumerate(queries)])
    for engine in ("duckdb", "spark"):
        mounted.settings(f'engine = "{engine}"\n[impressions]\npath = "log.parquet"')
        with open_logs(rankwh.load_settings(mounted.config), Span.parse(DAY), tmp_path) as logs:
            found = logs.engine.rows("select query from source_impressions order by request_id")
        assert [row["query"] for row in found] == ["shoes", "shoes", "red hats", None]


def test_spark_reads_the_commas_that_an_expression_meets(spark, project, tmp_path):
    def values(amount):
        events = [event("purchase", "a", "r", amount=amount), event("click", "a", "r", amount="12,50")]
        mapping = {"events.columns": """value = "case when event_type = 'purchase' then amount * 2 end\""""}
        project.logs(shown("r", "a"), events, SPARK, **mapping)
        with open_logs(rankwh.load_settings(project.config), Span.parse(DAY), tmp_path) as logs:
            return {row["value"] for row in logs.engine.rows("select value from source_events")}

    assert values("1,410.00") == {2820, None}
    with pytest.raises(rankwh.InputError, match="Set decimal"):
        values("1,410")


def test_both_engines_mend_float_ids_wild_times_and_int96_alike(spark, mounted, tmp_path):
    evening = datetime(2023, 7, 14, 20)
    cells = [(evening, '["7.0"]'), (datetime(1970, 1, 1), '["8.0"]'), (evening, None), (evening, "a|b")]
    rows = [{"request_id": f"{n}.0", "ts": ts, "items": items} for n, (ts, items) in enumerate(cells)]
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, mounted.folder / "log.parquet", use_deprecated_int96_timestamps=True)
    fsspec.filesystem("memory").put_file(mounted.folder / "log.parquet", "/int96/log.parquet")
    for engine, path in [("duckdb", "log.parquet"), ("spark", "log.parquet"), ("spark", "memory://int96/log.parquet")]:
        sections = f'[impressions]\npath = "{path}"\n[impressions.columns]\nclick = "position = 1"'
        mounted.settings(f'engine = "{engine}"\ntimezone = "Asia/Shanghai"\nmax_rejected = 1\n{sections}')
        with open_logs(rankwh.load_settings(mounted.config), Span.parse(DAY), tmp_path) as logs:
            found = logs.engine.rows(
                "select request_id, item_id, position, ts, problem from source_impressions order by line"
            )
        assert [tuple(row.values()) for row in found] == [
            ("0", "7", 1, evening, None),
            ("1", "8", 1, evening, "early_ts"),
            ("2", None, None, evening, None),
            ("3", None, None, evening, "items_not_a_list"),
        ]


@pytest.mark.parametrize(("zone", "column"), [(None, "ts"), ("UTC", "ts"), (None, "hit.ts")])
def test_spark_reads_the_nanoseconds_that_pandas_writes(spark, mounted, tmp_path, zone, column):
    times = pyarrow.array([1689422400_123456789], pyarrow.timestamp("ns", zone))  # noon on DAY
    hit = pyarrow.StructArray.from_arrays([times], ["ts"])
    table = pyarrow.table({"request_id": [1], "item_id": [2], "position": [1], "click": [1], "ts": times, "hit": hit})
    pyarrow.parquet.write_table(table, mounted.folder / "log.parquet")
    sections = f'[impressions]\npath = "log.parquet"\n[impressions.columns]\nts = "{column}"'
    mounted.settings(f'{SPARK}timezone = "Asia/Shanghai"\n{sections}')
    with open_logs(rankwh.load_settings(mounted.config), Span.parse(DAY), tmp_path) as logs:
        in_utc = logs.engine.value("select ts from source_impressions")
    assert in_utc == datetime(2023, 7, 15, 12 if zone else 12 - 8, 0, 0, 123456)


@pytest.mark.parametrize(
    ("sabotage", "remedy"),
    [
        ("sys.modules['pyspark'] = None", "pip install '.[spark]'"),
        ("os.environ['JAVA_HOME'] = 'nowhere'", "Install Java"),
    ],
)
def test_a_missing_extra_or_java_is_named_with_its_remedy(project, sabotage, remedy):
    if "Java" in remedy and not find_spec("pyspark"):
        pytest.skip("the extra `spark` is not installed")
    project.logs(shown("r", "a", click=1), settings=SPARK)
    program = f"import os, sys; {sabotage}; from rankwh.cli import main; main(['metrics', '--date', '{DAY}'])"
    done = subprocess.run([sys.executable, "-c", program], cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 2 and remedy in done.stderr and "Traceback" not in done.stderr
