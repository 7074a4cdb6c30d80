"""The daily job on two executor processes gives the tables that DuckDB gives. Each build takes a minute."""

import os
import shutil
import subprocess
import sys
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import pytest
from pytest import approx

import rankwh
from rankwh.daily.logs import open_logs
from rankwh.package.days import Span
from support.places import ROOT
from support.project import DAY, Project, assert_same_tables, event, shown
from support.storage import second_release
from support.tangled import EVERY_MEASURE, own_settings, tangled, with_own_signals, with_the_shop
from support.texts import AWKWARD_TEXTS, indented_literals
from support.trackers import TRACKERS

SPARK = 'engine = "spark"\n'
DAYS = ("2023-07-14", "2023-07-17")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """The application that rankwh joins, as it would a user's own."""
    if not find_spec("pyspark") or not shutil.which("java"):
        pytest.skip("Spark needs Java, and the extra `spark`")
    import pyspark

    with pytest.MonkeyPatch.context() as patch:
        home = Path(pyspark.__file__).parent
        environment = {"SPARK_HOME": home, "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_IP": "127.0.0.1"}
        for name, value in (environment | {"PYSPARK_PYTHON": sys.executable, "PYTHONPATH": ROOT}).items():
            patch.setenv(name, str(value))
        # The data is tiny, so compiling would cost more than it saves.
        options = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.codegen.wholeStage": False,
            "spark.sql.warehouse.dir": tmp_path_factory.mktemp("catalog").as_uri(),
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.ui.enabled": False,
            # As on a cluster with HDFS, a bare path is not one of this machine. Here it is one of no file system.
            "spark.hadoop.fs.defaultFS": "viewfs://cluster",
            "spark.hadoop.fs.viewfs.mounttable.cluster.link./mounted": tmp_path_factory.mktemp("mounted").as_uri(),
        }
        session = pyspark.sql.SparkSession.builder.config(map={k: str(v) for k, v in options.items()}).getOrCreate()
        yield session
        session.stop()


def test_spark_builds_duckdbs_tables_in_the_warehouse_and_the_catalog(spark, tmp_path):
    impressions, events = with_the_shop(
        *with_own_signals(*tangled(50, requests=200, with_outcomes=True, with_event_ids=True))
    )
    items = [{"item_id": "a", "published_at": "2023-07-01 00:00:00"}, {"item_id": "z", "published_at": None}]
    spark.createDataFrame(items).write.saveAsTable("catalogue")
    settings = f'timezone = "Asia/Kolkata"\ndimensions = ["category"]\nmax_rejected = 1\nmeasures = {EVERY_MEASURE}'
    line, mapping = own_settings()
    settings = line + settings
    mapping["impressions.columns"] = "model = \"upper(model) || '-' || (position * 0)::int\""
    on_duckdb, on_spark = Project(tmp_path / "duckdb"), Project(tmp_path / "it's [spark] dt=1")
    on_duckdb.write("items.csv", items)
    on_duckdb.logs(impressions, events, settings, items='path = "items.csv"', **mapping).build(*DAYS)
    sections = {"items": 'table = "catalogue"', "spark": 'database = "daily"', **mapping}
    on_spark.logs(impressions, events, SPARK + settings, **sections).build(*DAYS)

    assert_same_tables(on_duckdb, on_spark.query)
    assert {row["engine"] for row in on_spark.table("runs")} == {"spark"}
    workers = spark.sparkContext.parallelize(range(40), 40).map(lambda _: os.environ["SPARK_EXECUTOR_DIRS"])
    assert len(set(workers.collect())) == 2

    drilldown = f"""SELECT category, AVG(ndcg) as avg_ndcg, PERCENTILE(ndcg, 0.5) as p50_ndcg
        FROM recommendation_metrics WHERE dt = '{DAY}'
        GROUP BY category ORDER BY avg_ndcg DESC"""
    spark.sql("use daily")
    assert [row.asDict() for row in spark.sql(drilldown).collect()] == [
        approx(row) for row in on_duckdb.query(drilldown)
    ]
    assert spark.sql("show partitions daily_metrics").count() == len(Span.parse(*DAYS))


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


def test_both_engines_read_a_file_alike(spark, project, tmp_path):
    """Reading alone, which is quick, on the spellings and shapes that each engine has its own SQL for."""
    times = ["2023-10-29 02:30:00", "2023-10-29T02:30:00+05:30", "1698543000123", "29/10/2023 9:05", "soon", None]
    lists = [["a", "007"], [], [7], "a|b", None]
    rows = [
        {"request_id": f"r{n}", "ts": ts, "items": lists[n % 5], "hit": {"ms": n}, "revenue": "1.234,5", "click": "Yes"}
        for n, ts in enumerate(times * 5)
    ]
    project.write("logs/model=a%2Fb/a.jsonl", rows)
    project.write("logs/b.parquet", shown(7.0, [1], 1698543000, hit={"ms": 1}, click=2, user_id="NULL"))
    project.write("events.csv", [event("click", "a", "r0", "23|29|10T09")])
    sections = """[impressions]\npath = "logs"\n[impressions.columns]\ndwell = "hit.ms / 1000 * position"
        revenue = "case when position = 1 then revenue end"
        click = "case when item_id is not null then click end"
        [events]\npath = "events.csv"\ntimestamp_format = "%y|%d|%mT%H" """

    def staged(engine):
        project.settings(f'engine = "{engine}"\ntimezone = "Europe/Berlin"\nmax_rejected = 1\n{sections}')
        with open_logs(rankwh.load_settings(project.config), Span.parse("2023-10-29"), tmp_path) as logs:
            found = [logs.engine.rows(f"select * from source_{name}") for name in ("impressions", "events")]
        return [sorted(map(repr, rows)) for rows in found]

    assert staged("spark") == staged("duckdb")


@pytest.mark.parametrize("preset", TRACKERS)
def test_both_engines_read_a_preset_alike(spark, project, tmp_path, preset):
    files = TRACKERS[preset].write(project)
    paths = {"impressions": files[0]} | ({} if preset == "mind" else {"events": files[-1]})
    sections = "".join(f'[{name}]\npath = "{file}"\npreset = "{preset}"\n' for name, file in paths.items())

    def staged(engine):
        project.settings(f'engine = "{engine}"\n{sections}')
        with open_logs(rankwh.load_settings(project.config), Span.parse(DAY), tmp_path) as logs:
            return [sorted(map(repr, logs.engine.rows(f"select * from source_{name}"))) for name in paths]

    assert staged("spark") == staged("duckdb")


def test_both_engines_take_the_spaces_off_a_query(spark, project, tmp_path):
    queries = ["shoes ", "\u3000shoes\u2003", "red\u00a0hats\u00a0", "  "]
    project.write("log.parquet", [shown(n, "a", query=query, click=1)[0] for n, query in enumerate(queries)])
    for engine in ("duckdb", "spark"):
        project.settings(f'engine = "{engine}"\n[impressions]\npath = "log.parquet"')
        with open_logs(rankwh.load_settings(project.config), Span.parse(DAY), tmp_path) as logs:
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


def test_both_engines_mend_float_ids_wild_times_and_int96_alike(spark, project, tmp_path):
    import pyarrow.parquet

    evening = datetime(2023, 7, 14, 20)
    cells = [(evening, '["7.0"]'), (datetime(1970, 1, 1), '["8.0"]'), (evening, None), (evening, "a|b")]
    rows = [{"request_id": f"{n}.0", "ts": ts, "items": items} for n, (ts, items) in enumerate(cells)]
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, project.folder / "log.parquet", use_deprecated_int96_timestamps=True)
    sections = '[impressions]\npath = "log.parquet"\n[impressions.columns]\nclick = "position = 1"'
    for engine in ("duckdb", "spark"):
        project.settings(f'engine = "{engine}"\ntimezone = "Asia/Shanghai"\nmax_rejected = 1\n{sections}')
        with open_logs(rankwh.load_settings(project.config), Span.parse(DAY), tmp_path) as logs:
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
def test_spark_reads_the_nanoseconds_that_pandas_writes(spark, project, tmp_path, zone, column):
    import pyarrow.parquet

    times = pyarrow.array([1689422400_123456789], pyarrow.timestamp("ns", zone))  # noon on DAY
    hit = pyarrow.StructArray.from_arrays([times], ["ts"])
    table = pyarrow.table({"request_id": [1], "item_id": [2], "position": [1], "click": [1], "ts": times, "hit": hit})
    pyarrow.parquet.write_table(table, project.folder / "log.parquet")
    sections = f'[impressions]\npath = "log.parquet"\n[impressions.columns]\nts = "{column}"'
    project.settings(f'{SPARK}timezone = "Asia/Shanghai"\n{sections}')
    with open_logs(rankwh.load_settings(project.config), Span.parse(DAY), tmp_path) as logs:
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
