"""Copies built days into Spark catalog tables, partitioned by `dt`."""

import logging
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

from rankwh.engines.spark import Spark
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError
from rankwh.settings import Settings
from rankwh.warehouse.manifest import Schema

log = logging.getLogger(__name__)

_MARK = "rankwh.table"


def write_catalog_tables(
    settings: Settings, scratch: Path, tables: Mapping[str, Mapping[date, list[Path]]], schema: Schema
) -> None:
    """Each day's files replace its partition of their table. A table that rankwh did not create is left alone."""
    macros, database = Package("spark").macros, _database(settings)
    with Spark(scratch, settings) as spark:
        spark.execute(f"create database if not exists {database}")
        for table in schema:
            _refuse_foreign(spark, f"{database}.{table}")
        for table, columns in schema.items():
            log.info("Writing %s.%s", settings.spark.database, table)
            target = f"{database}.{table}"
            # A day that is carried over may be older than the table, or than some of its columns.
            if not (staged := tables[table]):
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


def drop_catalog_days(settings: Settings, scratch: Path, tables: Iterable[str], before: date) -> None:
    with Spark(scratch, settings) as spark:
        for table in (f"{_database(settings)}.{name}" for name in tables):
            if spark.session.catalog.tableExists(table):
                _refuse_foreign(spark, table)
                days = [row["partition"].removeprefix("dt=") for row in spark.rows(f"show partitions {table}")]
                if old := [f"partition (dt = date '{day}')" for day in days if date.fromisoformat(day) < before]:
                    spark.execute(f"alter table {table} drop if exists {', '.join(old)}")


def _database(settings: Settings) -> str:
    parts = (settings.spark.database or "").split(".")
    return ".".join(map(Package("spark").macros.identifier, parts))


def _refuse_foreign(spark: Spark, table: str) -> None:
    if spark.session.catalog.tableExists(table) and not any(
        row["key"] == _MARK for row in spark.rows(f"show tblproperties {table}")
    ):
        raise InputError(f"{table} exists, and rankwh did not create it. Name another database under [spark].")
