"""The warehouse as it stood at one moment, and what has been worked out from it."""

import re
import shutil
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from rankwh.engines import DuckDB
from rankwh.selection.selection import Selection
from rankwh.settings import Settings
from rankwh.warehouse import DayStatus, Warehouse

T = TypeVar("T")
_REMEMBERED, _IDLE_ENGINES = 200, 4


def without_ids(finding: str | None) -> str | None:
    """A health check quotes the ids that it doubts, and a page never names a user."""
    return finding and re.sub(r"(?<!\w)'.*?'(?!\w)", "'…'", finding)


class _KeptOpen(Warehouse):
    """A warehouse that reuses its engines: a page runs dozens of queries, and most take less than starting one."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._idle: deque[DuckDB] = deque(maxlen=_IDLE_ENGINES)
        self._select = lru_cache(_REMEMBERED)(super().select)

    def select(self, table: str, days: Iterable[date]) -> str:
        """The files are checked once. If one is damaged later, the engine says so."""
        return self._select(table, tuple(days))

    def statuses(self) -> dict[date, DayStatus]:
        return {day: DayStatus(each.status, without_ids(each.detail)) for day, each in super().statuses().items()}

    @contextmanager
    def _empty_engine(self) -> Iterator[DuckDB]:
        """Each use has a database of its own. An engine that met an error is not used again."""
        try:
            engine = self._idle.pop()
        except IndexError:
            engine = self._start()
        engine.execute("attach ':memory:' as work; use work")
        yield engine
        engine.execute("use memory; detach work")
        for file in engine.scratch.glob("*.parquet"):
            file.unlink()
        self._idle.append(engine)

    def _start(self) -> DuckDB:
        scratch = Path(tempfile.mkdtemp(prefix="rankwh-"))
        engine = DuckDB(scratch, timezone=self.settings.timezone, memory_limit=self.settings.memory_limit)
        weakref.finalize(engine, shutil.rmtree, scratch, ignore_errors=True)
        engine.execute("set enable_external_file_cache = false; set parquet_metadata_cache = true")
        return engine


class _Once:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.results: list[Any] = []


class Snapshot:
    def __init__(self, settings: Settings, where: str | None = None) -> None:
        self.warehouse = _KeptOpen.open(settings)
        self.selection = Selection(self.warehouse).meeting(where)
        self._lock = threading.Lock()
        self._entry = lru_cache(_REMEMBERED)(lambda key: _Once())

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        """Pages share their slow parts. A thread that asks for one that is under way waits for it."""
        with self._lock:
            entry = self._entry(key)
        with entry.lock:
            if not entry.results:
                entry.results.append(work())
        result: T = entry.results[0]
        return result
