"""rankwh.duckdb, the file that BI tools open. It holds views and one macro, and no data."""

import glob
import hashlib
import shutil
import tempfile
from pathlib import Path

from rankwh.engines.duck import DuckDB, identifier, literal
from rankwh.saving import replacing, sync
from rankwh.warehouse.manifest import Manifest
from rankwh.warehouse.tables import table_text

NAME = "rankwh.duckdb"
PERCENTILE = "create macro percentile(x, p) as quantile_cont(x, p)"


def empty_select(columns: dict[str, dict[str, str]]) -> str:
    nulls = (f"cast(null as {column['type']}) as {identifier(name)}" for name, column in columns.items())
    return f"select {', '.join(nulls)} where false"


def write_catalog(root: Path, manifest: Manifest) -> None:
    """Replace the catalog, then record it. A client that holds the old one open keeps working."""
    # It is made elsewhere, because DuckDB cannot write a database whose path has a question mark.
    with replacing(root / NAME) as draft, tempfile.TemporaryDirectory() as aside, DuckDB(draft.parent) as engine:
        for table, columns in manifest.tables.items():
            _write_empty_file(engine, root / "data" / table, empty_select(columns))
        # Clients of DuckDB 1, which Superset is, cannot open the default storage format.
        engine.execute(f"attach {literal(Path(aside, NAME))} as rankwh (storage_version 'v1.0.0'); use rankwh; begin")
        engine.execute(PERCENTILE)
        label = "Simulated data. " if manifest.simulated else ""
        for table, columns in manifest.tables.items():
            engine.view(table, _view(root, table, list(columns)))
            engine.execute(f"comment on view {table} is {literal(label + table_text(table))}")
            for name, column in columns.items():
                engine.execute(f"comment on column {table}.{identifier(name)} is {literal(column['text'])}")
        engine.execute("commit; use memory; detach rankwh")
        shutil.copyfile(Path(aside, NAME), draft)
    manifest.write(root)


def _write_empty_file(engine: DuckDB, table: Path, sql: str) -> None:
    """A file with every column and no row, so that a view binds before any day has the column."""
    folder = table / "dt=none" / "run=0"
    file = folder / f"{hashlib.sha256(sql.encode()).hexdigest()[:12]}.parquet"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = engine.scratch_file(".parquet")
        engine.copy(sql, draft)
        sync(draft)
        draft.replace(file)


def _view(root: Path, table: str, columns: list[str]) -> str:
    """Each day's latest committed run.

    A query lists the data files first and the markers later. Markers from after its start, `now()`,
    are ignored, because it may not have listed their files.
    """
    folder = glob.escape(str(root))
    return f"""
        select {", ".join(map(identifier, columns))}
        from read_parquet(
            {literal(f"{folder}/data/{table}/dt=*/run=*/*.parquet")},
            union_by_name = true, hive_partitioning = false, filename = 'rankwh_file'
        )
        where regexp_extract(rankwh_file, '(dt=[^/]+/run=[0-9]+)/[^/]+$', 1) in (
            select 'dt=' || day || '/run=' || max(run)
            from (
                select
                    split_part(marker, '_', 1) as day,
                    cast(split_part(marker, '_', 2) as bigint) as run,
                    cast(split_part(marker, '_', 3) as bigint) as visible
                from (
                    select regexp_extract(file, '([^/]+)[.]ok$', 1) as marker
                    from glob({literal(f"{folder}/commits/*_*_*.ok")})
                )
            )
            where visible <= epoch_ms(now())
            group by day
        )"""
