"""What has been reported of each day. A rebuild empties the day's rows of daily_alerts, so this is kept apart."""

import hashlib
import json
import logging
from collections.abc import Mapping
from datetime import date

from rankwh.results.errors import InputError
from rankwh.selection.selection import Selection
from rankwh.selection.series import Series

log = logging.getLogger(__name__)


class Reported:
    def __init__(self, selection: Selection, rule: str) -> None:
        # A surface's name comes from the logs, so it is not fit for a path.
        suffix = f"-{hashlib.sha256(selection.surface.encode()).hexdigest()[:16]}" if selection.surface else ""
        self.root, self.folder = selection.warehouse.root, f"reported/{rule}{suffix}"

    def on(self, day: date) -> set[Series] | None:
        """None if the day has never been checked."""
        stored = self.root.read(f"{self.folder}/{day}.json")
        try:
            return None if stored is None else {Series(*each) for each in json.loads(stored)}
        except (ValueError, TypeError):
            # If the file is damaged, we take it that nothing was reported: an alert is better repeated than missed.
            return set()

    def add(self, days: Mapping[date, set[Series]]) -> None:
        try:
            for day, firing in days.items():
                before = self.on(day)
                if before is None or firing - before:
                    self.root.write(f"{self.folder}/{day}.json", json.dumps(list(firing | (before or set()))).encode())
        except (OSError, InputError):
            where = f"{self.root}/{self.folder}"
            log.warning("Cannot write in %s, so alerts of earlier days may be repeated or missed.", where)
