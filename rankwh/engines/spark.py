"""PySpark. A build stays on the executors. They write no file of ours, and read none but logs in Parquet."""

import itertools
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from rankwh.engines.base import Engine, EngineError, Kind
from rankwh.engines.duck import DuckDB, parquet
from rankwh.results.errors import InputError
from rankwh.results.rows import Rows
from rankwh.settings import Settings

try:
    import pyarrow.parquet
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import Column, DataFrame, SparkSession, functions

    from rankwh.engines import spark_transfer
except ImportError:
    raise InputError(
        'engine = "spark" needs PySpark and PyArrow, which are the extra `spark`.\n'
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
    # Spark has no type for the nanoseconds that pandas writes, and would refuse the whole file.
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    # A checkpoint keeps constraints on columns that it no longer has, and a union of it then fails.
    "spark.sql.constraintPropagation.enabled": "false",
}


class Spark(Engine):
    dialect = "spark"
    kind_patterns = _KINDS

    def __init__(self, scratch: Path, settings: Settings) -> None:
        remote = settings.spark.options.get("spark.remote", os.environ.get("SPARK_REMOTE"))
        self._is_remote = str(remote).startswith("sc://")
        self.session = _session(settings, self._is_remote)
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
            spark_transfer.checkpoint(self.execute(sql)).createOrReplaceTempView(name)

    def spool(self, name: str, sql: str) -> None:
        """What does not fit in the executors' memory goes to their own disks."""
        self.table(name, sql)

    def drop(self, name: str) -> None:
        self.session.catalog.dropTempView(name)

    def publish(self, name: str, sql: str, folders: Mapping[date, Path], compression: str) -> None:
        file = self.scratch_file(".parquet")
        with _translated():
            frame = spark_transfer.checkpoint(self.execute(sql).where(functions.col("dt").isin(list(folders))))
            _retyped(frame, "timestamp_ntz", "timestamp").createOrReplaceTempView(name)
            pieces = spark_transfer.pieces_of(_retyped(frame, "timestamp", "timestamp_ntz"))
            with pyarrow.parquet.ParquetWriter(file, (piece := next(pieces)).schema) as copy:
                for each in itertools.chain([piece], pieces):
                    copy.write_table(each)
        self.local.write_days(f"select * from {parquet([file])}", folders, compression)
        file.unlink()

    def read_parquet(self, name: str, files: Sequence[Path]) -> None:
        frame = self._sent(f"select * from {parquet(files)}")
        _retyped(frame, "timestamp_ntz", "timestamp").createOrReplaceTempView(name)

    def from_local(self, sql: str) -> str:
        return self._named(self._sent(sql))

    def scan_parquet(self, names: Mapping[Path, str]) -> str:
        with _translated():
            # Spark gives each file's address as a URL.
            path = functions.expr(
                "url_decode(replace(regexp_replace(_metadata.file_path, '^file:/+', '/'), '+', '%2B'))"
            )
            by_path = functions.create_map(*(functions.lit(str(text)) for pair in names.items() for text in pair))
            row = functions.col("_metadata.row_index")
            frame = self._read(names).select("*", by_path[path].alias("rankwh_file"), row.alias("rankwh_row"))
            return self._named(self._with_times(frame, next(iter(names))))

    def scan_query(self, sql: str, name: str, folder: Path) -> str:
        """The query stays lazy, so that tests on time reach the table. Its rows have no numbers."""
        unnumbered = {"rankwh_file": functions.lit(name), "rankwh_row": functions.lit(None).cast("bigint")}
        return self._named(self.execute(sql).withColumns(unnumbered))

    def close(self) -> None:
        """The application lives on, for the next build or for its owner.

        A session of Spark Connect is ended, or it would keep its tables, and could hang Python as that exits.
        """
        self.local.close()
        if self._is_remote:
            self.session.stop()

    def _sent(self, sql: str) -> DataFrame:
        with _translated(), self.local.batches(sql, spark_transfer.PIECE_ROWS) as batches:
            return spark_transfer.sent(self.session, batches)

    def _read(self, names: Mapping[Path, str]) -> DataFrame:
        """Spark takes every path for a glob, and `dt=` in one for a column, unless it is told otherwise."""
        escaped = (re.sub(r"([][{}*?\\])", r"\\\1", _address(path)) for path in names)
        try:
            return self.session.read.option("recursiveFileLookup", "true").parquet(*escaped)
        except (PySparkException, Py4JError) as error:
            if not re.search("FileNotFoundException|AccessDeniedException|PATH_NOT_FOUND", str(error)):
                raise
            raise InputError(
                f"Spark's executors cannot open {next(iter(names.values()))}.\n"
                "Read these logs through `table` or `sql`, or keep them where every executor may read them."
            ) from None

    def _with_times(self, frame: DataFrame, file: Path) -> DataFrame:
        """Nanoseconds arrive as integers. DuckDB tells which columns are times, and whether they have a zone."""
        true_types = self.local.connection.sql(f"from {parquet([file])}").types
        times = {}
        for field, true_type in zip(frame.schema, true_types, strict=False):
            if (time := _time(functions.col(_quoted(field.name)), field.dataType, true_type)) is not None:
                times[field.name] = time
        return _replaced(frame, times)

    def _named(self, frame: DataFrame) -> str:
        frame.createOrReplaceTempView(view := f"scanned_{next(self._numbers)}")
        return f"select * from {view}"


def _session(settings: Settings, is_remote: bool) -> SparkSession:
    java = shutil.which("java", path=f"{os.environ['JAVA_HOME']}/bin" if "JAVA_HOME" in os.environ else None)
    if not (java or is_remote):
        raise InputError("Spark needs Java, and none was found. Install Java 17 or later, or set JAVA_HOME.")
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
            # A Spark Connect server is already running, so how it starts is not ours to say.
            builder = SparkSession.builder.config(map=({} if is_remote else options) | settings.spark.options)
            session = builder.create() if is_remote else builder.getOrCreate().newSession()
            for key, value in (settings.spark.options | _SESSION).items():
                if session.conf.isModifiable(key):
                    session.conf.set(key, str(value))
            return session
    except (EngineError, ImportError) as error:
        raise InputError(f"Spark did not start: {error}\nCheck Java, and master and options under [spark].") from error


def _address(path: Path) -> str:
    """A bare path would be one of the cluster's default file system, such as HDFS."""
    return f"file://{path.absolute()}"


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def _time(value: Column, type_: Any, true_type: Any) -> Column | None:
    """The value with each time in it that Spark took for an integer, other than in lists; None if it has none."""
    if type_.typeName() == "long" and true_type.id.startswith("timestamp"):
        instant = functions.timestamp_micros(functions.call_function("div", value, functions.lit(1000)))
        return instant.cast("timestamp_ntz") if true_type.id == "timestamp_ns" else instant
    mended = None
    if type_.typeName() == true_type.id == "struct":
        for field, (_, inner) in zip(type_, true_type.children, strict=True):
            if (time := _time(value[field.name], field.dataType, inner)) is not None:
                mended = (value if mended is None else mended).withField(_quoted(field.name), time)
    return mended


def _retyped(frame: DataFrame, old: str, new: str) -> DataFrame:
    """Times cross to Python and Parquet without a zone; with one, PySpark would shift them to the machine's."""
    return _replaced(frame, {name: frame[name].cast(new) for name, type_ in frame.dtypes if type_ == old})


def _replaced(frame: DataFrame, columns: dict[str, Column]) -> DataFrame:
    """Spark Connect fails on a replacement of no columns."""
    return frame.withColumns(columns) if columns else frame


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = [line.strip(": \t") for line in str(error).splitlines() if not line.startswith("An error occurred")]
        raise EngineError(next(filter(None, lines), type(error).__name__)[:400]) from error
