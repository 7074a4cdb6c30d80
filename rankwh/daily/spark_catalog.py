"""Copies built days into Spark catalog tables, partitioned by `dt`."""

import logging
from collections.abc import Sequence
from datetime import date

from rankwh.engines.spark import Spark
from rankwh.errors import InputError
from rankwh.rendering import Package
from rankwh.warehouse.manifest import Schema
from rankwh.warehouse.writer import Writer

log = logging.getLogger(__name__)

_MARK = "rankwh.table"


def write_catalog_tables(writer: Writer, days: Sequence[date], schema: Schema) -> None:
    """Each day replaces its partition of each table. A table that rankwh did not create is left alone."""
    settings, macros = writer.warehouse.settings, Package("spark").macros
    database = ".".join(map(macros.identifier, (settings.spark.database or "").split(".")))
    with Spark(writer.scratch, settings) as spark:
        spark.execute(f"create database if not exists {database}")
        for table in schema:
            _refuse_foreign(spark, f"{database}.{table}")
        for table, columns in schema.items():
            log.info("Writing %s.%s", settings.spark.database, table)
            target = f"{database}.{table}"
            spark.read_parquet("built", writer.files(table, days))
            types = spark.types("select * from built")
            declared = {
                name: f"{macros.identifier(name)} {types[name]} comment {macros.literal(column['text'])}"
                for name, column in columns.items()
            }
            spark.execute(
                f"create table if not exists {target} ({', '.join(declared.values())}) using parquet "
                f"partitioned by (dt) tblproperties ('{_MARK}' = 'true')"
            )
            present = {name.lower() for name in spark.kinds(f"select * from {target}")}
            if new := [declaration for name, declaration in declared.items() if name.lower() not in present]:
                spark.execute(f"alter table {target} add columns ({', '.join(new)})")
            values = ", ".join(macros.identifier(name) for name in columns if name != "dt")
            # One statement a day: a day that now has no rows must lose its old ones too.
            for day in days:
                spark.execute(
                    f"insert overwrite table {target} partition (dt = date '{day}') ({values}) "
                    f"select {values} from built where dt = date '{day}'"
                )


def _refuse_foreign(spark: Spark, table: str) -> None:
    if spark.session.catalog.tableExists(table) and not any(
        row["key"] == _MARK for row in spark.rows(f"show tblproperties {table}")
    ):
        raise InputError(f"{table} exists, and rankwh did not create it. Name another database under [spark].")
