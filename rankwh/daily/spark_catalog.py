"""Copies built days into Spark catalog tables, partitioned by `dt`."""

import logging
from collections.abc import Sequence
from datetime import date

from rankwh.engines.spark import Spark
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError
from rankwh.warehouse.manifest import Schema
from rankwh.warehouse.writer import Writer

log = logging.getLogger(__name__)

_MARK = "rankwh.table"


def write_catalog_tables(writer: Writer, days: Sequence[date], schema: Schema) -> None:
    """Each day replaces its partition of each table. A table that rankwh did not create is left alone."""
    settings, macros, database = writer.warehouse.settings, Package("spark").macros, _database(writer)
    for day in days:
        writer.anonymise(day)
    with Spark(writer.scratch, settings) as spark:
        spark.execute(f"create database if not exists {database}")
        for table in schema:
            _refuse_foreign(spark, f"{database}.{table}")
        for table, columns in schema.items():
            log.info("Writing %s.%s", settings.spark.database, table)
            target = f"{database}.{table}"
            # A day that is carried over may be older than the table, or than some of its columns.
            staged = {day: files for day in days if (files := writer.files(table, [day]))}
            if not staged:
                continue
            types: dict[str, str] = {}
            names = {}
            for day, files in staged.items():
                spark.read_parquet(view := f"built_{day:%Y%m%d}", files)
                names[day] = {name.lower(): type_ for name, type_ in spark.types(f"select * from {view}").items()}
                types |= names[day]
            declared = {
                name: f"{macros.identifier(name)} {types[name.lower()]} comment {macros.literal(column['text'])}"
                for name, column in columns.items()
                if name.lower() in types
            }
            spark.execute(
                f"create table if not exists {target} ({', '.join(declared.values())}) using parquet "
                f"partitioned by (dt) tblproperties ('{_MARK}' = 'true')"
            )
            present = {name.lower() for name in spark.kinds(f"select * from {target}")}
            if new := [declaration for name, declaration in declared.items() if name.lower() not in present]:
                spark.execute(f"alter table {target} add columns ({', '.join(new)})")
            # One statement a day: a day that now has no rows must lose its old ones too.
            for day in staged:
                values = ", ".join(macros.identifier(n) for n in columns if n != "dt" and n.lower() in names[day])
                spark.execute(
                    f"insert overwrite table {target} partition (dt = date '{day}') ({values}) "
                    f"select {values} from built_{day:%Y%m%d}"
                )


def rewrite_catalog_days(writer: Writer, days: Sequence[date]) -> None:
    """Follow a change to days that are published. Builds do not copy daily_alerts, so neither does this."""
    tables = writer.warehouse.manifest.tables
    write_catalog_tables(writer, days, {name: columns for name, columns in tables.items() if name != "daily_alerts"})


def drop_catalog_days(writer: Writer, before: date) -> None:
    with Spark(writer.scratch, writer.warehouse.settings) as spark:
        for table in (f"{_database(writer)}.{name}" for name in writer.warehouse.manifest.tables):
            if spark.session.catalog.tableExists(table):
                _refuse_foreign(spark, table)
                days = [row["partition"].removeprefix("dt=") for row in spark.rows(f"show partitions {table}")]
                if old := [f"partition (dt = date '{day}')" for day in days if date.fromisoformat(day) < before]:
                    spark.execute(f"alter table {table} drop if exists {', '.join(old)}")


def _database(writer: Writer) -> str:
    parts = (writer.warehouse.settings.spark.database or "").split(".")
    return ".".join(map(Package("spark").macros.identifier, parts))


def _refuse_foreign(spark: Spark, table: str) -> None:
    if spark.session.catalog.tableExists(table) and not any(
        row["key"] == _MARK for row in spark.rows(f"show tblproperties {table}")
    ):
        raise InputError(f"{table} exists, and rankwh did not create it. Name another database under [spark].")
