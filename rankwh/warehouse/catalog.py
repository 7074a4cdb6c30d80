"""rankwh.duckdb, the file that BI tools open. It holds views and one macro, and no data.

A bucket has none, because the views read the files by their paths on a disk.
"""

import glob
import hashlib
import json
import shutil
from pathlib import Path

from rankwh.engines.duck import identifier, literal, scratch_engine
from rankwh.package.rendering import SQL_FOLDER, Package
from rankwh.results.saving import replacing
from rankwh.warehouse.columns import typed_scan
from rankwh.warehouse.manifest import Columns, Manifest
from rankwh.warehouse.place import Folder, Place
from rankwh.warehouse.tables import table_text

NAME = "rankwh.duckdb"
PERCENTILE = "create macro percentile(x, p) as quantile_cont(x, p)"

_CHECKSUM = "rankwh.duckdb.checksum"
# If a view's folder is gone, DuckDB's error only quotes the glob that matched nothing. So the remedy goes into the
# glob, as a character class that stands in for the final "t" of ".parquet" and still matches it.
_T_OR_REMEDY = "[t: the warehouse was moved or has lost a folder. Run `rankwh repair` on it, then reconnect]"


def write_catalog(root: Place, manifest: Manifest) -> None:
    """Replace the catalog, then the manifest and the checksum. A client that has the old file open keeps working."""
    if not isinstance(root, Folder):
        manifest.write(root)
        return
    _write_views(root.local, manifest)
    manifest.write(root)
    (root.local / _CHECKSUM).write_bytes(_checksum(root.local, manifest))


def _write_views(root: Path, manifest: Manifest) -> None:
    package = Package("duckdb")
    # It is made elsewhere, because DuckDB cannot write a database whose path has a question mark.
    with replacing(root / NAME) as draft, scratch_engine() as engine:
        engine.copy("select null::date as dt where false", empty := engine.scratch_file(".parquet"))
        for table in manifest.tables:
            if not _has_empty_file(root, table):
                _empty_file(root, table).parent.mkdir(parents=True, exist_ok=True)
                Path(shutil.copyfile(empty, draft.with_name(empty.name))).replace(_empty_file(root, table))
        engine.execute("set fsync_mode = 'none'")  # It is the copy that must reach the disk.
        # Clients of DuckDB 1, which Superset is, cannot open the default storage format.
        aside = engine.scratch / NAME
        engine.execute(f"attach {literal(aside)} as rankwh (storage_version 'v1.0.0'); use rankwh; begin; {PERCENTILE}")
        label = "Simulated data. " if manifest.simulated else ""
        for table, columns in manifest.tables.items():
            engine.view(table, _view(package, root, table, columns))
            engine.execute(f"comment on view {table} is {literal(label + table_text(table))}")
            for name, column in columns.items():
                engine.execute(f"comment on column {table}.{identifier(name)} is {literal(column['text'])}")
        engine.execute("commit; use work; detach rankwh")
        shutil.copyfile(aside, draft)
        # A client that opened the old file for writing may have left a log, which DuckDB would replay on this one.
        (root / f"{NAME}.wal").unlink(missing_ok=True)


def is_sound(place: Place, manifest: Manifest) -> bool:
    """Whether the catalog is undamaged, and was written in this place, for these tables, with today's views."""
    if not isinstance(place, Folder):
        return True
    root = place.local
    try:
        is_unchanged = (root / _CHECKSUM).read_bytes() == _checksum(root, manifest)
    except OSError:
        return False
    return is_unchanged and all(_has_empty_file(root, table) for table in manifest.tables)


def _checksum(root: Path, manifest: Manifest) -> bytes:
    view = (SQL_FOLDER / "queries" / "warehouse" / "view.sql").read_text(encoding="utf-8")
    purpose = json.dumps([str(root), vars(manifest), view]).encode()
    return hashlib.sha256(purpose + (root / NAME).read_bytes()).hexdigest().encode()


def _empty_file(root: Path, table: str) -> Path:
    """A file with no rows. A view opens it first, and so works even if no day has the table, or one is damaged."""
    return root / "data" / table / "dt=none" / "run=0" / "empty.parquet"


def _has_empty_file(root: Path, table: str) -> bool:
    file = _empty_file(root, table)
    return Folder(file.parent).size_if_whole(file.name) is not None


def _view(package: Package, root: Path, table: str, columns: Columns) -> str:
    folder = glob.escape(str(root))
    files = f"{folder}/data/{table}/dt=*/run=*/*.parquet"
    first = glob.escape(str(_empty_file(root, table))).removesuffix("t") + _T_OR_REMEDY
    return package.query(
        "warehouse/view",
        table=table,
        columns=", ".join(map(identifier, columns)),
        scan=typed_scan(f"[{literal(first)}, {literal(files)}]", columns, ", filename = 'rankwh_file'"),
        files=files,
        folder=folder,
        catalog=str(root / NAME),
    )
