"""The warehouse as it stood at one moment, and what has been worked out from it."""

import re
import threading
from collections.abc import Callable, Hashable, Iterable
from datetime import date
from functools import lru_cache
from typing import Any, TypeVar

from rankwh.selection.selection import Selection
from rankwh.settings import Settings
from rankwh.warehouse import DayStatus, Warehouse

T = TypeVar("T")
_REMEMBERED = 200


def without_ids(finding: str | None) -> str | None:
    """A health check quotes the ids that it doubts, and a page never names a user."""
    return finding and re.sub(r"(?<!\w)'.*?'(?!\w)", "'…'", finding)


class _ForPages(Warehouse):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._select = lru_cache(_REMEMBERED)(super().select)

    def select(self, table: str, days: Iterable[date]) -> str:
        """The files are checked once. If one is damaged later, the engine says so."""
        return self._select(table, tuple(days))

    def statuses(self) -> dict[date, DayStatus]:
        return {day: DayStatus(each.status, without_ids(each.detail)) for day, each in super().statuses().items()}


class _Once:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.results: list[Any] = []


class Snapshot:
    def __init__(self, settings: Settings, where: str | None = None) -> None:
        self.warehouse = _ForPages.open(settings)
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
