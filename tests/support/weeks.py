"""Many cases in one build. Each is written around DAY, moved to a week of its own, and read back as if it were alone.

The cases share their columns, and whatever the runner learns about a log as a whole. So a case needs a build of its
own if it is about a missing column, the end of a log, or how far around its days a build reads.
"""

from datetime import timedelta

import pytest

from support.project import EVERY_TABLE, Project, at


def in_weeks(logs):
    """The rows of several logs as one, each a week later than the one before."""
    weeks = (timedelta(weeks=nth) for nth in range(len(logs)))
    return [row | {"ts": row["ts"] + later} for later, rows in zip(weeks, logs, strict=True) for row in rows]


def day_of(nth, days=0):
    """The day that is DAY to the nth case, or so many days after it."""
    return at().date() + timedelta(weeks=nth, days=days)


class SharedBuild:
    """The cases of a module that have the same settings. They are built when the first of them is tested."""

    def __init__(self, settings="", **sections):
        self._settings, self._sections = settings, sections
        self._impressions, self._events, self._project = [], [], None

    def add(self, impressions, events=()):
        """A value for the fixture `case`."""
        self._impressions.append(impressions)
        self._events.append(events)
        return self, len(self._events) - 1

    def case(self, impressions, events=()):
        """A decorator that gives a test these logs, built, as its `case`."""
        return pytest.mark.parametrize("case", [self.add(impressions, events)], indirect=True, ids=["shared"])

    def built(self, nth, folders):
        if not self._project:
            project = Project(folders.mktemp("weeks"))
            project.logs(in_weeks(self._impressions), in_weeks(self._events) or None, self._settings, **self._sections)
            project.build(day_of(0, -1), day_of(len(self._events) - 1, 1))
            self._project = project
        return _Week(self._project.folder, nth)


class _Week(Project):
    """Its tables hold a case's DAY and the days on either side, under their own `dt`. Times are not moved back."""

    def __init__(self, folder, nth):
        super().__init__(folder)
        self._nth = nth

    def query(self, sql):
        days = f"dt between '{day_of(self._nth, -1)}' and '{day_of(self._nth, 1)}'"
        views = [
            f"{table} as (select * replace (dt - {7 * self._nth} as dt) from main.{table} where {days})"
            for table in EVERY_TABLE
            if table in sql
        ]
        return super().query(f"with {', '.join(views)} {sql}")
