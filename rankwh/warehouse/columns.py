"""Days of one table may differ in their columns and in their types. This reads them as one."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rankwh.engines.duck import file_list, identifier, literal, scratch_engine
from rankwh.warehouse.manifest import Columns

# The types that each column has in some files, in the columns' order.
Types = dict[str, set[str]]

_WIDENING_NUMBERS = ["BOOLEAN", "INTEGER", "BIGINT", "DOUBLE"]


def select_from(files: Sequence[Path], columns: Columns) -> str:
    """A query of these columns in any number of files."""
    if files:
        return f"select * from {typed_scan(file_list(files), columns)}"
    nulls = (f"cast(null as {column['type']}) as {identifier(name)}" for name, column in columns.items())
    return f"select {', '.join(nulls)} where false"


def typed_scan(files: str, columns: Columns, options: str = "") -> str:
    """SQL that reads `files`, a SQL list. Each column gets its given type, and is null in a file that lacks it."""
    fields = (
        f"{literal(name)}: {{name: {literal(name)}, type: {literal(column['type'])}, default_value: null}}"
        for name, column in columns.items()
    )
    return f"read_parquet({files}, schema = map {{{', '.join(fields)}}}, hive_partitioning = false{options})"


def columns_in(files: Mapping[str, Sequence[Path]]) -> dict[str, Types]:
    """The columns of some tables, given each one's files."""
    tables = {str(file): table for table in files for file in files[table]}
    types: dict[str, Types] = {table: {} for table in files}
    sql = f"select file_name, name, duckdb_type from parquet_schema({file_list(tables)}) where type is not null"
    with scratch_engine() as engine:
        for file, name, type_ in engine.execute(f"{sql} order by column_id") if tables else ():
            types[tables[file]].setdefault(name, set()).add(type_)
    return types


def types_of(column: str, types: Types) -> set[str]:
    """Files may spell a column in another letter case."""
    return {type_ for name in types if name.lower() == column.lower() for type_ in types[name]}


def common_type(types: Iterable[str]) -> str:
    """The narrowest type that holds the values of all these."""
    found = set(types)
    if len(found) <= 1:
        return min(found, default="VARCHAR")
    return max(found, key=_WIDENING_NUMBERS.index) if found.issubset(_WIDENING_NUMBERS) else "VARCHAR"
