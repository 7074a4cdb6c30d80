"""The daily job as a client of Spark Connect, which has no RDDs and no Java of its own."""

import os
import shutil
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from math import log2
from pathlib import Path

import pytest
from pytest import approx

from support.places import ROOT, free_port
from support.project import DAY, event, shown

STARTING_SECONDS = 300


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """The address of a server on loopback."""
    if not (find_spec("pyspark") and find_spec("grpc_status") and shutil.which("java")):
        pytest.skip("Spark Connect needs Java, and pyspark[connect]")
    import pyspark

    port = free_port()
    options = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.codegen.wholeStage": False,
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": False,
        "spark.log.level": "ERROR",
    }
    home = Path(pyspark.__file__).parent
    command = [home / "bin" / "spark-submit", "--master", "local[1]", *(f"--conf={k}={v}" for k, v in options.items())]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    environment = os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("server"), env=environment) as server:
        try:
            for _ in range(STARTING_SECONDS):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert server.poll() is None
                time.sleep(1)
            yield f"sc://127.0.0.1:{port}"
        finally:
            server.terminate()


def test_text_logs_build_through_spark_connect(project, remote):
    sections = {"spark.options": f'"spark.remote" = "{remote}"'}
    project.logs(shown("r", "ab"), [event("click", "b", "r")], 'engine = "spark"', **sections)
    # In a process of its own, as PySpark keeps to Connect once it has used it.
    command = [sys.executable, "-m", "rankwh", "metrics", "--date", DAY]
    environment = os.environ | {"JAVA_HOME": "nowhere", "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=project.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert project.column("ndcg") == {"r": approx(1 / log2(3))}


# In a process of its own too. Times must not shift with this machine's zone, and a day may have no rows.
PULL = """
import sys
from datetime import datetime
import pyarrow.parquet
from pyspark.sql import SparkSession
from rankwh.pulling.sources import open_source
SparkSession.builder.remote(sys.argv[1]).create().sql(
    "create table days using parquet as "
    "select 1 as n, 2.5 as share, to_timestamp('2023-07-15 09:00:00Z') as ts, 'a' as id"
)
expected = [{"n": 1, "share": 2.5, "ts": datetime(2023, 7, 15, 9), "id": "a"}]
with open_source(sys.argv[1], None, None) as source:
    assert source.rows("days") == expected
    for where, rows in {"true": expected, "false": []}.items():
        source.save("days", source.types("days"), where, "days.parquet")
        table = pyarrow.parquet.read_table("days.parquet")
        assert table.to_pylist() == rows
        assert list(map(str, table.schema.types)) == ["int64", "double", "timestamp[us]", "string"]
"""


def test_pull_takes_a_tables_rows_in_the_warehouses_types(remote, tmp_path):
    environment = os.environ | {"TZ": "Asia/Tokyo", "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", PULL, remote], cwd=tmp_path, env=environment, check=True)
