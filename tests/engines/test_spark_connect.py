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


@pytest.fixture
def remote(tmp_path):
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
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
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


def test_text_logs_build_through_spark_connect_beside_the_users_own_session(project, remote):
    sections = {"spark.options": f'"spark.remote" = "{remote}"'}
    project.logs(shown("r", "ab"), [event("click", "b", "r")], 'engine = "spark"', **sections)
    # In a process of its own, as PySpark keeps to Connect once it has used it.
    notebook = f"from pyspark.sql import SparkSession; own = SparkSession.builder.remote('{remote}').getOrCreate()"
    command = [sys.executable, "-c", f"{notebook}; import rankwh; rankwh.metrics('{DAY}')"]
    environment = os.environ | {"JAVA_HOME": "nowhere", "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=project.folder, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert project.column("ndcg") == {"r": approx(1 / log2(3))}
