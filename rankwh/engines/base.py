"""What the daily job needs of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from rankwh.errors import InputError
from rankwh.results import Rows

Kind = Literal["text", "integer", "fraction", "boolean", "local time", "instant", "list", "other"]


class EngineError(InputError):
    """The engine refused a statement. Callers that know the likely cause put it in their own words."""


class Engine(ABC):
    dialect: str

    @abstractmethod
    def rows(self, sql: str) -> Rows:
        """Run a query whose result is small."""

    @abstractmethod
    def kinds(self, sql: str) -> dict[str, Kind]:
        """The columns that a query would return."""

    @abstractmethod
    def view(self, name: str, sql: str) -> None: ...

    @abstractmethod
    def table(self, name: str, sql: str) -> None:
        """Compute a query once, for others to read."""

    @abstractmethod
    def spool(self, name: str, sql: str) -> None:
        """Like `table`, but on disk: for results as large as the logs."""

    @abstractmethod
    def drop(self, name: str) -> None:
        """Free a table."""

    @abstractmethod
    def write_days(self, sql: str, folders: Mapping[date, Path]) -> None:
        """Write each day's rows, by `dt`, as Parquet in a new folder; at least one file each."""

    @abstractmethod
    def read_parquet(self, name: str, files: Sequence[Path]) -> None:
        """Make a view of files that `write_days` wrote."""

    @abstractmethod
    def close(self) -> None: ...

    def value(self, sql: str) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql)
        return rows[0][rows.columns[0]] if rows else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
