"""PySpark. Rows stay on the executors, which must see the logs and the warehouse at the driver's paths."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from rankwh.engines.base import Engine, EngineError, Item, Kind, Result
from rankwh.engines.duck import DuckDB
from rankwh.errors import InputError
from rankwh.results import Rows
from rankwh.settings import Settings

try:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import DataFrame, SparkSession, functions
except ImportError:
    raise InputError(
        'engine = "spark" needs PySpark, which is the extra `spark`.\n'
        "Install it in rankwh's checkout with: pip install '.[spark]'"
    ) from None

_KINDS: list[tuple[str, Kind]] = [
    (r"array<.*", "list"),
    (r"string.*|(var)?char.*", "text"),
    (r"(tiny|small|big)?int|decimal\(\d+,0\)", "integer"),
    (r"float|double|decimal.*", "fraction"),
    (r"boolean", "boolean"),
    (r"timestamp_ntz.*|date", "local time"),
    (r"timestamp.*", "instant"),
]
# The models rely on these, whatever the cluster's defaults. They are set on a session of our own.
_SESSION = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.variable.substitute": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    # A checkpoint keeps constraints on columns that it no longer has, and a union of it then fails.
    "spark.sql.constraintPropagation.enabled": "false",
}


class Spark(Engine):
    dialect = "spark"
    kind_patterns = _KINDS

    def __init__(self, scratch: Path, settings: Settings) -> None:
        self.session = _session(settings)
        self._local = DuckDB(scratch, memory_limit=settings.memory_limit)
        self._numbers = itertools.count(1)

    @property
    def local(self) -> DuckDB:
        return self._local

    def scratch_file(self, suffix: str) -> Path:
        return self.local.scratch_file(suffix)

    def execute(self, sql: str) -> DataFrame:
        with _translated():
            return self.session.sql(sql)

    def rows(self, sql: str) -> Rows:
        with _translated():
            frame = _retyped(self.execute(sql), "timestamp", "timestamp_ntz")
            return Rows((row.asDict() for row in frame.collect()), frame.columns)

    def types(self, sql: str) -> dict[str, str]:
        return dict(self.execute(sql).dtypes)

    def view(self, name: str, sql: str) -> None:
        self.execute(sql).createOrReplaceTempView(name)

    def table(self, name: str, sql: str, row_key: str | None = None) -> None:
        """The query makes its own row keys. A cache could be recomputed, and change them; a checkpoint cannot."""
        with _translated():
            self.execute(sql).localCheckpoint().createOrReplaceTempView(name)

    def spool(self, name: str, sql: str) -> None:
        folder = self.scratch_file("")
        with _translated():
            self.execute(sql).write.parquet(str(folder))
            self._read([folder]).createOrReplaceTempView(name)

    def drop(self, name: str) -> None:
        self.session.catalog.dropTempView(name)

    def write_days(self, sql: str, folders: Mapping[date, Path]) -> None:
        written, empty = self.scratch_file(""), self.scratch_file("")
        with _translated():
            frame = _retyped(self.execute(sql), "timestamp", "timestamp_ntz")
            by_day = frame.withColumn("rankwh_day", frame["dt"]).hint("rebalance", "rankwh_day")
            by_day.write.partitionBy("rankwh_day").parquet(str(written))
            for day, folder in folders.items():
                folder.mkdir(parents=True)
                for number, file in enumerate(sorted(written.glob(f"rankwh_day={day}/*.parquet"))):
                    file.rename(folder / f"data-{number}.parquet")
                if not any(folder.iterdir()):
                    frame.limit(0).write.mode("ignore").parquet(str(empty))
                    shutil.copyfile(next(empty.glob("*.parquet")), folder / "data.parquet")

    def read_parquet(self, name: str, files: Sequence[Path]) -> None:
        with _translated():
            _retyped(self._read(files), "timestamp_ntz", "timestamp").createOrReplaceTempView(name)

    def scan_parquet(self, names: Mapping[Path, str]) -> str:
        with _translated():
            # Spark gives each file's address as a URL.
            path = functions.expr(
                "url_decode(replace(regexp_replace(_metadata.file_path, '^file:/+', '/'), '+', '%2B'))"
            )
            by_path = functions.create_map(*(functions.lit(str(text)) for pair in names.items() for text in pair))
            row = functions.col("_metadata.row_index")
            frame = self._read(list(names))
            return self._named(frame.select("*", by_path[path].alias("rankwh_file"), row.alias("rankwh_row")))

    def scan_query(self, sql: str, name: str, folder: Path) -> str:
        """The query stays lazy, so that tests on time reach the table. Its rows have no numbers."""
        unnumbered = {"rankwh_file": functions.lit(name), "rankwh_row": functions.lit(None).cast("bigint")}
        return self._named(self.execute(sql).withColumns(unnumbered))

    def each(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        with _translated():
            return self.session.sparkContext.parallelize(items, len(items)).map(function).collect() if items else []

    def close(self) -> None:
        """The application lives on, for the next build or for its owner."""
        self.local.close()

    def _read(self, paths: Sequence[Path]) -> DataFrame:
        """Spark takes every path for a glob, and `dt=` in one for a column, unless it is told otherwise."""
        escaped = (re.sub(r"([][{}*?\\])", r"\\\1", f"file://{path}") for path in paths)
        return self.session.read.option("recursiveFileLookup", "true").parquet(*escaped)

    def _named(self, frame: DataFrame) -> str:
        frame.createOrReplaceTempView(view := f"scanned_{next(self._numbers)}")
        return f"select * from {view}"


def _session(settings: Settings) -> SparkSession:
    if not shutil.which("java", path=f"{os.environ['JAVA_HOME']}/bin" if "JAVA_HOME" in os.environ else None):
        raise InputError("Spark needs Java, and none was found. Install Java 17 or later, or set JAVA_HOME.")
    # Executors read text files with rankwh, so they need this Python, unless the cluster names its own.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    options: dict[str, Any] = {
        "spark.app.name": "rankwh",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    options |= {"spark.log.level": "OFF"}
    if settings.spark.master:
        options["spark.master"] = settings.spark.master
    if settings.spark.database or any(section.table for section in settings.inputs.values()):
        options["spark.sql.catalogImplementation"] = "hive"
    try:
        with _translated():
            session = SparkSession.builder.config(map=options | settings.spark.options).getOrCreate().newSession()
            for key, value in (settings.spark.options | _SESSION).items():
                if session.conf.isModifiable(key):
                    session.conf.set(key, str(value))
            return session
    except EngineError as error:
        raise InputError(f"Spark did not start: {error}\nCheck Java, and master and options under [spark].") from error


def _retyped(frame: DataFrame, old: str, new: str) -> DataFrame:
    """Times cross to Python and Parquet without a zone; with one, PySpark would shift them to the machine's."""
    return frame.withColumns({name: frame[name].cast(new) for name, type_ in frame.dtypes if type_ == old})


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = [line.strip(": \t") for line in str(error).splitlines() if not line.startswith("An error occurred")]
        raise EngineError(next(filter(None, lines), type(error).__name__)[:400]) from error
