"""INT96, the type in which Spark and Hive write times to Parquet. They are instants in UTC, but not marked so."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rankwh.engines import Engine
from rankwh.engines.duck import file_list, identifier
from rankwh.results.rows import Row

# A column's name, and then those of the fields that lead to a value inside it.
Place = tuple[str, ...]


def int96_columns(local: Engine, file: Path) -> tuple[Place, ...]:
    """Where the file has such times, other than in lists."""
    schema = f"parquet_schema({file_list([file])})"
    nodes = local.rows(f"select name, type, repetition_type, num_children from {schema} order by column_id")
    if not any(node["type"] == "INT96" for node in nodes):
        return ()
    return tuple(place[1:] for place in _places(iter(nodes)))


def _places(nodes: Iterator[Row], is_root: bool = True) -> list[Place]:
    """Parquet lists a schema depth first, each node with the number of its children."""
    node = next(nodes)
    inside = [place for _ in range(node["num_children"] or 0) for place in _places(nodes, is_root=False)]
    if node["repetition_type"] == "REPEATED" and not is_root:
        return []
    return [(node["name"], *place) for place in ([()] if node["type"] == "INT96" else inside)]


def with_instants(engine: Engine, sql: str, places: Sequence[Place]) -> str:
    """DuckDB reads them as times without a zone, which would be taken for local ones. Spark knows better."""
    for column, *fields in places if engine.dialect == "duckdb" else []:
        name = identifier(column)
        sql = f"select * replace ({_instant(name, fields)} as {name}) from ({sql})"
    return sql


def _instant(value: str, fields: Sequence[str]) -> str:
    if not fields:
        return f"make_timestamptz(epoch_us({value}))"
    name = identifier(fields[0])
    return f"struct_update({value}, {name} := {_instant(f'{value}.{name}', fields[1:])})"
