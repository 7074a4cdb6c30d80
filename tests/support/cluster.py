"""Spark on two executor processes. Where the machine allows, they run as `nobody`, who may not open a test's folder."""

import pwd
import shlex
import shutil
import subprocess
from pathlib import Path

STRANGER = "nobody"


def as_stranger(spark_home):
    """The words that run a program as the other user; or None, if that user could not run Spark here."""
    if not shutil.which("setpriv"):
        return None
    user = pwd.getpwnam(STRANGER)
    words = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    trial = subprocess.run([*words, "test", "-r", spark_home / "jars", "-a", "-x", _java()], capture_output=True)
    return words if trial.returncode == 0 else None


def cluster_options(spark_home, storage):
    """`storage` is a folder that is open to all. It stands for the cluster's own disks and its catalog."""
    # Spark starts an executor with the java of its JAVA_HOME, and would give it a folder that only we may enter.
    (launcher := storage / "bin" / "java").parent.mkdir()
    java = shlex.join([*(as_stranger(spark_home) or []), str(_java())])
    launcher.write_text(f'#!/bin/sh\nSPARK_EXECUTOR_DIRS={shlex.quote(str(storage))}/$$ exec {java} "$@"\n')
    launcher.chmod(0o755)
    # The data is tiny, so compiling would cost more than it saves.
    options = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.executorEnv.JAVA_HOME": storage,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.codegen.wholeStage": False,
        "spark.sql.warehouse.dir": (storage / "catalog").as_uri(),
        "spark.hadoop.fs.permissions.umask-mode": "000",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": False,
        # As on a cluster with HDFS, a bare path is not one of this machine. Here it is one of no file system.
        "spark.hadoop.fs.defaultFS": "viewfs://cluster",
        "spark.hadoop.fs.viewfs.mounttable.cluster.link./mounted": storage.as_uri(),
    }
    return {name: str(value) for name, value in options.items()}


def _java():
    return Path(shutil.which("java")).resolve()
