"""What dbt says of its days, in the tables rankwh_started_days and rankwh_built_days."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from rankwh.pulling.sources import Source
from rankwh.results.errors import InputError
from rankwh.results.rows import Row

STARTED = "rankwh_started_days"
BUILT = "rankwh_built_days"


@dataclass(frozen=True)
class Build:
    """dbt's latest attempt at a day. One that an earlier release of the package made has no row of STARTED."""

    started: Row
    built: Row

    @property
    def is_finished(self) -> bool:
        return bool(self.built) and self.built.get("started_at") == self.started.get("started_at")

    @property
    def started_at(self) -> datetime | None:
        return datetime.fromisoformat(self.started["started_at"]) if self.started else None

    @property
    def version(self) -> str:
        """It changes whenever dbt finishes the day again."""
        return self.built.get("invocation_id") or ""

    @property
    def row_counts(self) -> dict[str, int]:
        return dict(json.loads(self.built.get("row_counts") or "{}"))

    @property
    def size(self) -> int:
        """Roughly, in rows."""
        return sum(self.row_counts.values()) or self.built.get("impressions") or 0

    @property
    def seen_until(self) -> dict[str, str]:
        """As `runs` has it: no time is later than the build."""
        seconds = json.loads(self.built.get("seen_until") or "{}")
        now = (self.started_at or datetime.now(UTC)).replace(tzinfo=UTC).timestamp()
        return {
            kind: datetime.fromtimestamp(min(seconds[kind], now), UTC).replace(tzinfo=None).isoformat(" ")
            for kind in sorted(seconds)
            if seconds[kind] is not None
        }


def read_builds(source: Source) -> dict[date, Build]:
    """dbt writes STARTED first, so it is read last: a run that begins in between then shows as unfinished."""
    built = {row["dt"]: row for row in source.rows(BUILT)}
    started = {row["dt"]: row for row in source.rows(STARTED)}
    return {day: Build(started.get(day, {}), built.get(day, {})) for day in sorted(built.keys() | started.keys())}


def latest_vars(builds: dict[date, Build]) -> dict[str, Any]:
    """Those of the latest run that finished or, if none has, of the latest that began."""
    if not builds:
        raise InputError(
            "the source has no days that rankwh's dbt package has built.\n"
            "Name dbt's target schema with --schema, or run `dbt build` first."
        )
    if not (known := [build for build in builds.values() if build.started]):
        raise InputError(
            "the source's days were built by an earlier release of the dbt package, which kept no record of its vars.\n"
            "Upgrade the package, and have `dbt build` build at least one day."
        )
    latest = max(known, key=lambda build: (build.is_finished, build.started_at))
    return dict(json.loads(latest.started["vars"]))
