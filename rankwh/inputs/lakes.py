"""The current rows of a Delta or an Iceberg table, as Arrow batches."""

import os
import re
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from rankwh.engines.duck import identifier, literal
from rankwh.inputs.files import Entry
from rankwh.inputs.layout import column_key
from rankwh.inputs.stores import Store, is_address
from rankwh.package.days import Span
from rankwh.results.errors import InputError

_DAY_COLUMNS = ("dt", "ds", "date", "day", "eventdate", "logdate")
# As in 2023-07-15 and 20230715, perhaps with an hour after it.
_DAY_TEXT = re.compile(r"((?:19|20)\d\d)-?([01]\d)-?([0-3]\d)(?:[-T ]?\d\d)?")


def day_filter(table: "Delta | Iceberg", days: Span, time: str | None) -> str | None:
    """By the time itself, if it has the type of one. Otherwise a partition's date serves, as a {date} folder does.

    The test is in a form that both libraries read.
    """
    from pyarrow import types

    for field in table.schema:
        if time and column_key(field.name) == column_key(time) and types.is_timestamp(field.type):
            # A day more on each side covers every time zone.
            first, end = days.first - timedelta(days=1), days.last + timedelta(days=2)
            clock = "T00:00:00+00:00" if field.type.tz else "T00:00:00"
            return _between(field.name, f"{first}{clock}", f"{end}{clock}")
    for name in (name for name in table.partitions if column_key(name) in _DAY_COLUMNS):
        type_ = table.schema.field(name).type
        if types.is_date(type_):
            return _between(name, days.first, days.last + timedelta(days=1))
        if "string" in str(type_) and (test := _among(name, table.values(name), days)):
            return test
    return None


def _among(name: str, values: set[str | None], days: Span) -> str | None:
    """Text is trusted only if every value spells a date, as any other might hold rows of these days."""
    wanted = {f"{day:%Y%m%d}" for day in days}
    kept = {""}  # It is as good as null.
    for value in filter(None, values):
        if not (parts := _DAY_TEXT.fullmatch(value)):
            return None
        if "".join(parts.groups()) in wanted:
            kept.add(value)
    return f"{identifier(name)} in ({', '.join(map(literal, sorted(kept)))}) or {identifier(name)} is null"


def _between(name: str, first: object, end: object) -> str:
    """A row without a time is kept, to be counted as rejected."""
    column = identifier(name)
    return f"({column} >= {literal(first)} and {column} < {literal(end)}) or {column} is null"


class Delta:
    def __init__(self, entry: Entry) -> None:
        import pyarrow
        from deltalake import DeltaTable

        place = entry.place if is_address(entry.place) else Path(entry.place).absolute()
        # Unlike the other readers, this one must be told twice that an endpoint has no TLS.
        is_http = os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://")
        self._table = DeltaTable(place, storage_options={"allow_http": "true"} if is_http else None)
        self.schema = pyarrow.schema(self._table.schema().to_arrow())
        self.partitions = self._table.metadata().partition_columns

    def values(self, name: str) -> set[str | None]:
        """Of a partition column."""
        return {partition[name] for partition in self._table.partitions()}

    def scan(self, columns: list[str], days: str | None) -> Any:
        import pyarrow

        reader = pyarrow.RecordBatchReader.from_stream(self._table.scan(columns, days))
        # The scan gives text as views, which pyarrow cannot write inside a nested column.
        return reader.cast(pyarrow.schema(map(self.schema.field, reader.schema.names)))


class Iceberg:
    def __init__(self, entry: Entry) -> None:
        from pyiceberg.io.pyarrow import PyArrowFileIO
        from pyiceberg.serializers import FromInputFile

        self._name, self._io = entry.name, PyArrowFileIO()
        self._io.fs_by_scheme = _file_system
        self._metadata = _current(entry, lambda file: FromInputFile.table_metadata(self._io.new_input(file)))
        schema = self._metadata.schema()
        self.schema = schema.as_arrow()
        self.partitions = [schema.find_column_name(field.source_id) or "" for field in self._metadata.spec().fields]

    def values(self, name: str) -> set[str | None]:
        """Of a partition column. Files that are not partitioned by its very value stand as '?'."""
        column = self._metadata.schema().find_field(name).field_id
        places = {
            spec.spec_id: place
            for spec in self._metadata.partition_specs
            for place, field in enumerate(spec.fields)
            if field.source_id == column and str(field.transform) == "identity"
        }
        files = (task.file for task, _ in self._plan())
        return {file.partition[places[file.spec_id]] if file.spec_id in places else "?" for file in files}

    def scan(self, columns: list[str], days: str | None) -> Any:
        import pyarrow
        from pyiceberg.io.pyarrow import ArrowScan, schema_to_pyarrow
        from pyiceberg.table import DataScan

        from rankwh.inputs.equality_deletes import EqualityDeletes

        deletes = EqualityDeletes(self._metadata, self._io, self._name)
        scan = DataScan(self._metadata, self._io, days or "true", (*columns, *deletes.columns.difference(columns)))
        reader = ArrowScan(self._metadata, self._io, scan.projection(), scan.row_filter)
        schema = schema_to_pyarrow(scan.projection(), include_field_ids=False)

        def current_rows(task: Any, sequence: int) -> Any:
            batches = (batch.cast(schema) for batch in reader.to_record_batches([task]))
            return deletes.applied(pyarrow.Table.from_batches(batches, schema), task.file, sequence).to_batches()

        # File by file: given them all, pyiceberg holds every file's rows in memory until they are asked for.
        batches = (batch for task, sequence in self._plan(days) for batch in current_rows(task, sequence))
        return pyarrow.RecordBatchReader.from_batches(schema, batches)

    def _plan(self, days: str | None = None) -> list[tuple[Any, int]]:
        """The data files to read, each with its sequence number. pyiceberg must not meet the equality deletes."""
        from pyiceberg.manifest import DataFileContent
        from pyiceberg.table import ManifestGroupPlanner

        sequences = {}

        def is_planned(entry: Any) -> bool:
            sequences[entry.data_file.file_path] = entry.sequence_number or 0
            return bool(entry.data_file.content != DataFileContent.EQUALITY_DELETES)

        snapshot = self._metadata.current_snapshot()
        manifests = snapshot.manifests(self._io) if snapshot else []
        tasks = ManifestGroupPlanner(self._metadata, self._io, days or "true").plan_files(manifests, is_planned)
        return [(task, sequences[task.file.file_path]) for task in tasks]


def _file_system(scheme: str, netloc: str | None = None) -> Any:
    """A table's files are reached as any others are, with the same endpoint and credentials."""
    from pyarrow import fs

    if scheme == "file":
        return fs.LocalFileSystem()
    return fs.PyFileSystem(fs.FSSpecHandler(Store(f"{scheme}://{netloc or ''}").fs))


def _current(entry: Entry, read: Callable[[str], Any]) -> Any:
    """A catalog knows a table's current version. A folder has a hint of it, or else it is the one numbered highest."""
    import fsspec

    place = entry.place if is_address(entry.place) else str(Path(entry.place).absolute())
    if place.endswith(".metadata.json"):
        return read(place)
    files = Store(place).fs if is_address(place) else fsspec.filesystem("file")
    folder = f"{place}/metadata"
    names = [path.rpartition("/")[2] for path in files.ls(folder, detail=False)]
    versions = {name: int(found[1]) for name in names if (found := re.fullmatch(r"v?(\d+)\b.*\.metadata\.json", name))}
    current = max(versions.values(), default=0)
    if "version-hint.text" in names and (hint := files.cat(f"{folder}/version-hint.text").strip()).isdigit():
        current = int(hint)
    latest = [name for name, version in versions.items() if version == current]
    # A commit that failed leaves a second file of its number. A table that was dropped leaves its own files, and the
    # one that took its place then has the lowest number, or shares one.
    counts, lowest = Counter(versions.values()), min(versions.values(), default=0)
    rivals = [name for name, version in versions.items() if version == lowest or counts[version] > 1]
    if len(latest) == 1:
        metadata = read(f"{folder}/{latest[0]}")
        if all(read(f"{folder}/{name}").table_uuid == metadata.table_uuid for name in rivals):
            return metadata
    raise InputError(
        f"the folder of the Iceberg table {entry.name} does not tell which version is the current one.\n"
        "Give as the path the .metadata.json file that its catalog names."
    )
