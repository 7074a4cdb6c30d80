"""What the daily job needs of an engine."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from rankwh.results.errors import InputError
from rankwh.results.rows import Rows

Kind = Literal["text", "integer", "fraction", "boolean", "local time", "instant", "list", "other"]


class EngineError(InputError):
    """The engine refused a statement. Callers that know the likely cause put it in their own words."""


class Engine(ABC):
    dialect: str
    kind_patterns: Sequence[tuple[str, Kind]]  # of the engine's type names; the first that matches counts

    @property
    @abstractmethod
    def local(self) -> "Engine":
        """An engine in this process, for small work."""

    @abstractmethod
    def scratch_file(self, suffix: str) -> Path:
        """A path that nothing else uses, and that is removed with the scratch folder."""

    @abstractmethod
    def rows(self, sql: str) -> Rows:
        """Run a query whose result is small."""

    @abstractmethod
    def types(self, sql: str) -> dict[str, str]:
        """The columns that a query would return, with the engine's names for their types."""

    @abstractmethod
    def view(self, name: str, sql: str) -> None: ...

    @abstractmethod
    def table(self, name: str, sql: str, row_key: str | None = None) -> None:
        """Compute a query once, for others to read. `row_key` names a column that numbers its rows."""

    @abstractmethod
    def spool(self, name: str, sql: str) -> None:
        """Like `table`, but on disk: for results as large as the logs."""

    @abstractmethod
    def drop(self, name: str) -> None:
        """Free a table."""

    @abstractmethod
    def publish(self, name: str, sql: str, folders: Mapping[date, Path], compression: str) -> None:
        """Write each day's rows, by `dt`, as Parquet in a new folder of this machine, and make a view of them."""

    @abstractmethod
    def read_parquet(self, name: str, files: Sequence[Path]) -> None:
        """Make a view of published files."""

    @abstractmethod
    def from_local(self, sql: str) -> str:
        """A query of the rows that `local` gives for this one."""

    @abstractmethod
    def scan_parquet(self, names: Mapping[Path, str]) -> str:
        """A query of files with one schema: their columns, `rankwh_file` (by `names`) and `rankwh_row`, from 0.

        They are read in place, wherever the engine does its work.
        """

    @abstractmethod
    def scan_query(self, sql: str, name: str, folder: Path) -> str:
        """The like, of a query's rows. Paths in it are relative to `folder`."""

    @abstractmethod
    def close(self) -> None: ...

    def joins_as_written(self) -> AbstractContextManager[None]:
        """Hold the right side of each join in memory, whatever the estimates.

        Filters on days make DuckDB take the impressions for the small side, at three times the memory.
        """
        return nullcontext()

    def kinds(self, sql: str) -> dict[str, Kind]:
        return {name: self.kind(type_) for name, type_ in self.types(sql).items()}

    @classmethod
    def kind(cls, type_: str) -> Kind:
        return next((kind for pattern, kind in cls.kind_patterns if re.fullmatch(pattern, type_)), "other")

    def value(self, sql: str) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql)
        return rows[0][rows.columns[0]] if rows else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
