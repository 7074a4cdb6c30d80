"""Tells, without reading the logs, that a build would only publish again what is already there."""

import hashlib
import json
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

from rankwh.daily.health import events_resume
from rankwh.daily.logs import days_to_read
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.daily.provenance import REFUSED_REBUILD
from rankwh.inputs.files import Entry, find_entries
from rankwh.inputs.stores import Store, is_address, reaching
from rankwh.package.days import Span
from rankwh.package.rendering import SQL_FOLDER, Package
from rankwh.results.rows import Row
from rankwh.settings import Settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.place import Folder

_LOOKUPS_AT_ONCE = 10
# SQL that may give another value each time.
_VOLATILE = re.compile(r"current_(date|time)|localtime|(now|today|timestamp|rand\w*|uuid\w*)\s*\(\s*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Stamps:
    """A stamp stands for all that decides a build of some days: the code, the settings, the files and the time."""

    settings: Settings
    package: Package
    now: datetime
    _known: dict[Span, Row | None] = field(default_factory=dict)

    def of(self, span: Span) -> Row | None:
        """None if an input cannot tell whether it has changed, as a query cannot. Ask before the logs are read."""
        if span not in self._known:
            digest = self._digest(span)
            self._known[span] = {"days": [str(span.first), str(span.last)], "digest": digest} if digest else None
        return self._known[span]

    def hold(self, warehouse: Warehouse, runs: Mapping[date, Row], span: Span, read: Span) -> bool:
        """Whether each day of the span stands as it was built, from logs that reach as far as those to `read`."""
        stamps = [json.loads(runs[day]["inputs"]).get("stamp") if day in runs else None for day in span]
        spans = [Span.parse(*stamp["days"]) for stamp in stamps if stamp]
        if len(spans) < len(span) or any(each.last < read.last for each in spans):
            return False
        if [self.of(each) for each in spans] != stamps or not all(is_as_written(warehouse, day) for day in span):
            return False
        # The findings of a doubtful or refused day depend on --force too.
        statuses = [status for day, status in warehouse.statuses().items() if day in span]
        if any(each.status == "doubtful" or REFUSED_REBUILD in (each.detail or "") for each in statuses):
            return False
        return all(runs[day]["is_final"] for day in span) or not events_resume(self.settings, self.package, read)

    def _digest(self, span: Span) -> str | None:
        """The settings may hold a secret, but a guess at it cannot be tried without the files' versions."""
        settings = self.settings
        versions: dict[str, str | None] = {}
        for name, section in settings.inputs.items():
            if section.path is None or any(map(_VOLATILE.search, section.own_sql)):
                return None
            entries = find_entries(section.path, settings.folder, days_to_read(settings, self.package, name, span))
            with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
                versions |= dict(zip((entry.name for entry in entries), pool.map(_version, entries), strict=True))
        if None in versions.values() or settings.has_catalog_tables:  # Those tables may have been dropped.
            return None
        settled = self.now.replace(tzinfo=None) - settings.settling_time
        past_days = sum(settings.start_of(day + timedelta(days=1)) <= settled for day in span)
        facts = [_code(), settings.model_dump(mode="json"), versions, past_days]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def is_as_written(warehouse: Warehouse, day: date) -> bool:
    """Whether a published day has every table, and nothing on this machine has written to one since."""
    commit, listing = warehouse.commits[day], warehouse.listing(day)
    if not listing.keys() >= {*TABLES, EXPOSURE}:
        return False
    keys = [key for table in listing for key in commit.files(table, listing)]
    files = warehouse.root.fetch(keys) if isinstance(warehouse.root, Folder) else []
    return all(file.stat().st_mtime * 1000 <= commit.visible_ms for file in files)


def _version(entry: Entry) -> str | None:
    if entry.table:
        return None
    with reaching(entry.name):
        if is_address(entry.place):
            facts = Store(entry.place).fs.info(entry.place)
            return next((str(value) for key, value in facts.items() if key.lower() == "etag" and value), None)
        # A copy can keep a file's size and time of writing, but not its time of change.
        status = Path(entry.place).stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@cache
def _code() -> str:
    files = [*sorted(Path(__file__).parents[1].rglob("*.py")), *sorted(SQL_FOLDER.rglob("*.sql"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
