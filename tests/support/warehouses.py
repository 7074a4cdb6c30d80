"""The databases that dbt builds in. Each has its `dialect`, the `target` of a dbt profile, and `rows(sql)`.

`address` and `schema` are what `rankwh pull` takes.
"""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

import duckdb
import pytest

from rankwh.package.rendering import Package
from support.places import free_port

# The data is tiny, so the optimising compiler would cost more than it saves.
QUICK_JAVA = "-XX:TieredStopAtLevel=1"
TYPES = {"position": "integer", "click": "boolean", "purchase": "boolean"}
TYPES |= dict.fromkeys(["ts", "published_at"], "timestamp")
TYPES |= dict.fromkeys(["value", "dwell", "revenue", "grade", "length", "replay"], "double")


def installed(name):
    """A folder that `make test-engines` installs."""
    path = Path(os.environ.get("RANKWH_TEST_ENGINES", Path(sys.prefix, "engines"))) / name
    if not path.exists():
        pytest.skip(f"{name} is not installed; `make test-engines` installs it")
    return path


def need(*modules):
    for module in modules:
        if not find_spec(module.split(".")[0]) or not find_spec(module):
            pytest.skip(f"{module} is not installed; `make test-engines` installs it")


def fetched(cursor):
    rows = cursor.fetchall() if cursor.description else []
    return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in rows]


def _spoil(files):
    assert files
    for row in files:
        file = Path(unquote(urlsplit(row["file"]).path))
        file.write_bytes(bytes(file.stat().st_size))


class Warehouse:
    schema = None

    def load(self, table, rows, types=TYPES):
        """Make a table of these dicts. A column is text unless `types` says otherwise."""
        macros = Package(self.dialect).macros
        columns = list(dict.fromkeys(column for row in rows for column in row))

        def typed(name):
            kind = types.get(name, "text")
            text = macros.text(name)
            return macros.spell(kind, [text]) if kind in macros.dialect() else f"cast({text} as {kind})"

        cells = [["null" if row.get(c) is None else macros.literal(row[c]) for c in columns] for row in rows]
        self.create(
            table, f"select {', '.join(f'{typed(c)} as {c}' for c in columns)} from {self.listed(columns, cells)}"
        )

    def listed(self, columns, cells):
        values = ", ".join(f"({', '.join(row)})" for row in cells)
        return f"(values {values}) as given ({', '.join(columns)})"

    def create(self, table, sql):
        self.rows(f"drop table if exists {table}")
        self.rows(f"create table {table} as {sql}")

    @contextmanager
    def partitioned(self, table):
        """Copy a log to TABLE_by_day, with the date `logged_on`. Meanwhile, nothing may read its rows before 2023."""
        self.create(f"{table}_by_day", f"select *, cast(ts as date) as logged_on from {table}")
        yield

    def run(self, program, arguments, folder):
        """Run dbt in a project's folder, and return its exit code and what it printed."""
        done = subprocess.run([*program, *arguments], cwd=folder, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr


class DuckDB(Warehouse):
    dialect = "duckdb"

    def __init__(self, folder):
        self.file = folder / "warehouse.duckdb"
        self.target = {"type": "duckdb", "path": str(self.file)}
        self.address = self.file

    def rows(self, sql):
        # Fusion's driver is an older DuckDB, which must be able to open the file.
        with duckdb.connect(self.file, config={"storage_compatibility_version": "v1.2.0"}) as connection:
            return fetched(connection.execute(sql))


class Postgres(Warehouse):
    dialect = "postgres"

    def __init__(self, database):
        self.database, self.address = database, database.url
        login = {"user": database.user, "password": database.password, "dbname": database.name}
        self.target = {"type": "postgres", "host": "127.0.0.1", "port": database.port, "schema": "public", **login}

    def rows(self, sql):
        with self.database.connect() as connection:
            return fetched(connection.execute(sql))

    def create(self, table, sql):
        self.rows(f"drop table if exists {table} cascade")
        super().create(table, sql)
        self.rows(f"analyze {table}")

    @contextmanager
    def partitioned(self, table):
        """By the time itself. The server counts the scans of each partition."""
        self.rows(f"""
            create table {table}_by_day (like {table}, logged_on date) partition by range (ts);
            create table {table}_old partition of {table}_by_day for values from (minvalue) to ('2023-01-01');
            create table {table}_new partition of {table}_by_day for values from ('2023-01-01') to (maxvalue);
            insert into {table}_by_day select *, cast(ts as date) from {table};
            analyze {table}_by_day""")
        yield
        scans = self.rows(
            f"select seq_scan from pg_stat_user_tables where relname ~ '{table}_(old|new)' order by relname"
        )
        new, old = (row["seq_scan"] for row in scans)
        assert new > 0 and old == 0


class Trino(Warehouse):
    """Iceberg tables in a local folder. The session is not in UTC, which must make no difference."""

    dialect = "trino"

    def __init__(self, port, schema):
        self.place = {"host": "127.0.0.1", "port": port, "user": "test", "schema": schema, "timezone": "America/Denver"}
        self.target = {"type": "trino", "method": "none", "database": "lake", "threads": 2, **self.place}
        self.address, self.schema = f"trino://test@127.0.0.1:{port}/lake", schema
        self.rows(f"create schema {schema}")

    @contextmanager
    def partitioned(self, table):
        """By the day of the time. Any query that opens an old file fails."""
        rows = f"select *, cast(ts as date) as logged_on from {table}"
        self.rows(f"create table {table}_by_day with (partitioning = array['day(ts)']) as {rows}")
        _spoil(self.rows(f"""select "$path" as file from {table}_by_day where logged_on < date '2023-01-01'"""))
        yield

    def rows(self, sql):
        import trino

        with trino.dbapi.connect(catalog="lake", **self.place) as connection:
            return fetched(connection.cursor().execute(sql))


@contextmanager
def running_trino(folder):
    """Start conda-forge's server on loopback, with its default limits on a query, and yield its port."""
    need("dbt.adapters.trino")
    home, port = installed("conda"), free_port()
    server = home / "opt" / "trino-server"
    (folder / "plugin").mkdir()
    (folder / "plugin" / "iceberg").symlink_to(server / "plugin" / "iceberg")
    files = {
        "config.properties": [
            "coordinator=true",
            "node-scheduler.include-coordinator=true",
            f"http-server.http.port={port}",
            f"discovery.uri=http://127.0.0.1:{port}",
            f"plugin.dir={folder / 'plugin'}",
            # On such small tables, planning takes longer than running.
            "optimizer.join-reordering-strategy=NONE",
            "enable-dynamic-filtering=false",
            "query.max-hash-partition-count=1",
            "query.min-hash-partition-count=1",
            "task.concurrency=1",
        ],
        "node.properties": ["node.environment=test", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1"],
        "jvm.config": [
            "-Xmx4G",
            "-XX:+UseG1GC",
            QUICK_JAVA,
            "-XX:ReservedCodeCacheSize=512M",
            "-Djdk.attach.allowAttachSelf=true",
        ],
        "catalog/lake.properties": [
            "connector.name=iceberg",
            "iceberg.catalog.type=TESTING_FILE_METASTORE",
            f"hive.metastore.catalog.dir={(folder / 'lake').as_uri()}",
            "iceberg.table-statistics-enabled=false",
            "iceberg.extended-statistics.enabled=false",
        ],
    }
    (folder / "etc" / "catalog").mkdir(parents=True)
    for name, lines in files.items():
        (folder / "etc" / name).write_text("\n".join(lines))
    log = folder / "server.log"
    command = [sys.executable, server / "bin" / "launcher.py", "run", "--etc-dir", "etc", "--data-dir", "data"]
    environment = os.environ | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 300
            while "SERVER STARTED" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
                time.sleep(0.5)
            yield port
        finally:
            process.kill()


class Spark(Warehouse):
    """The method `session` runs Spark inside dbt. One process runs dbt and our queries, so Java starts once."""

    dialect = "spark"

    def __init__(self, process, schema):
        self.process, self.schema = process, schema
        self.target = {"type": "spark", "method": "session", "host": "NA", "schema": schema, "threads": 2}
        self.target["server_side_parameters"] = {"spark.sql.catalogImplementation": "in-memory"}
        process.submit(_spark_rows, "default", f"create schema {schema}").result()
        [port] = self.rows("set spark.connect.grpc.binding.port")
        self.address = f"sc://127.0.0.1:{port['value']}"

    @contextmanager
    def partitioned(self, table):
        """By `logged_on`. Any query that opens an old file fails."""
        rows = f"select *, cast(ts as date) as logged_on from {table}"
        self.rows(f"create table {table}_by_day using parquet partitioned by (logged_on) as {rows}")
        _spoil(self.rows(f"select _metadata.file_path as file from {table}_by_day where logged_on < date '2023-01-01'"))
        yield

    def rows(self, sql):
        return self.process.submit(_spark_rows, self.schema, sql).result()

    def run(self, program, arguments, folder):
        return self.process.submit(_run_dbt, arguments, folder).result()


@contextmanager
def running_spark(folder):
    need("pyspark", "dbt.adapters.spark")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_spark, (folder,)) as process:
        yield process


def _start_spark(folder):
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "TZ": "UTC"}
    time.tzset()
    options = {
        "spark.master": "local[2]",
        "spark.driver.memory": "3g",
        "spark.driver.extraJavaOptions": f"{QUICK_JAVA} -XX:ReservedCodeCacheSize=512M",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.warehouse.dir": str(folder),
        "spark.ui.enabled": "false",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(free_port()),
    }
    SparkSession.builder.config(map=options).getOrCreate()


def _spark_rows(schema, sql):
    from pyspark.sql import SparkSession

    session = SparkSession.builder.getOrCreate()
    session.sql(f"use {schema}")
    return [row.asDict() for row in session.sql(sql).collect()]


def _run_dbt(arguments, folder):
    from dbt.cli.main import dbtRunner

    os.chdir(folder)
    lines = []

    def keep(event):
        if event.info.level != "debug":
            lines.append(event.info.msg)

    done = dbtRunner(callbacks=[keep]).invoke([*arguments, "--quiet"])
    return int(not done.success), "\n".join([*lines, str(done.exception or "")])
