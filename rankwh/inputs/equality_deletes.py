"""Iceberg's equality deletes, which Flink writes and pyiceberg does not read.

Such a file lists keys. It deletes the rows that have one of them from the older data files of its partition, or of the
whole table if it has no partition. Null equals null.
"""

from collections import defaultdict
from typing import Any

import duckdb
import pyarrow
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io.pyarrow import ArrowScan
from pyiceberg.manifest import DataFileContent, ManifestContent
from pyiceberg.table import FileScanTask

from rankwh.engines.duck import identifier
from rankwh.results.errors import InputError


class EqualityDeletes:
    def __init__(self, metadata: Any, io: Any, name: str) -> None:
        self._metadata, self._io = metadata, io
        self._names = {field.field_id: field.name for field in metadata.schema().fields}
        self._keys: dict[str, Any] = {}
        self._by_partition: dict[object, list[Any]] = defaultdict(list)
        self.columns: set[str] = set()  # that the keys are made of
        # No test on the days is applied. A file may hold times beside its keys, and those limit nothing.
        snapshot = metadata.current_snapshot()
        for manifest in snapshot.manifests(io) if snapshot else []:
            for entry in manifest.fetch_manifest_entry(io) if manifest.content == ManifestContent.DELETES else []:
                if entry.data_file.content != DataFileContent.EQUALITY_DELETES:
                    continue
                if not self._names.keys() >= set(ids := entry.data_file.equality_ids):
                    raise InputError(
                        f"the Iceberg table {name} has equality deletes by a column that is nested or was dropped.\n"
                        "Compact it with rewrite_data_files, or read it on Spark with `table`."
                    )
                self.columns.update(self._names[each] for each in ids)
                self._by_partition[self._partition(entry.data_file)].append(entry)

    def applied(self, rows: Any, file: Any, sequence: int) -> Any:
        """What is left of a data file's rows."""
        deleted = defaultdict(list)
        for partition in {None, self._partition(file)}:
            for entry in self._by_partition[partition]:
                if entry.sequence_number > sequence:
                    keys = self._read(entry.data_file)
                    deleted[tuple(keys.column_names)].append(keys)
        for columns, tables in deleted.items():
            rows = _without(rows, pyarrow.concat_tables(tables, promote_options="permissive"), columns)
        return rows

    def _partition(self, file: Any) -> object:
        return None if self._metadata.specs()[file.spec_id].is_unpartitioned() else (file.spec_id, file.partition)

    def _read(self, file: Any) -> Any:
        """As a data file is read, so that a column that was renamed or widened since is found."""
        if file.file_path not in self._keys:
            schema = self._metadata.schema().select(*(self._names[each] for each in file.equality_ids))
            scan = ArrowScan(self._metadata, self._io, schema, AlwaysTrue())
            self._keys[file.file_path] = scan.to_table([FileScanTask(file)])
        return self._keys[file.file_path]


def _without(rows: Any, keys: Any, columns: tuple[str, ...]) -> Any:
    """Arrow's own joins match no null."""
    same = " and ".join(f"own.{name} is not distinct from deleted.{name}" for name in map(identifier, columns))
    with duckdb.connect() as connection:
        connection.register("own", rows.select(columns).append_column("rankwh_row", pyarrow.arange(0, len(rows))))
        connection.register("deleted", keys)
        kept = connection.sql(f"select rankwh_row from own anti join deleted on {same} order by 1").to_arrow_table()
    return rows.take(kept["rankwh_row"])
