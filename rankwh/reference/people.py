"""Which user is on which device, and what a person had been shown by some time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

from rankwh.results.rows import Row

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
IDS = ("user_id", "device_id")


class Link(NamedTuple):
    """Seen from one id: when a row named it together with the `other`."""

    ts: datetime
    other: str
    day: date


class Links:
    def __init__(self, rows: Iterable[Row]) -> None:
        linking = {(row["ts"], row["day"], row["user_id"], row["device_id"]) for row in rows if all(map(row.get, IDS))}
        self.pairs = {(day, user, device) for _, day, user, device in linking}
        self._of: dict[tuple[str, str], list[Link]] = defaultdict(list)
        for ts, day, user, device in sorted(linking):
            self._of["user_id", user].append(Link(ts, device, day))
            self._of["device_id", device].append(Link(ts, user, day))

    def completed(self, row: Row) -> Row:
        """The row's ids. One that it lacks comes from the last link since the day before, or from one an hour later."""
        ids = {name: row[name] for name in IDS}
        for known, missing in (IDS, IDS[::-1]):
            if row[known] and not row[missing]:
                near = self.near(known, row[known], row["ts"], row["day"] - DAY)
                ids[missing] = next((other for other, since in near if since <= row["ts"]), None)
        return ids

    def near(self, name: str, id_: str, ts: datetime, first_day: date) -> Iterator[tuple[str, datetime]]:
        """The other id of the last link since `first_day`, and of the next; each with the time from which it holds."""
        links = self._of.get((name, id_), [])
        index = bisect_right(links, ts, key=lambda link: link.ts)
        if index and links[index - 1].day >= first_day:
            yield links[index - 1].other, ts
        if index < len(links):
            yield links[index].other, max(ts, links[index].ts - HOUR)


class Timeline:
    """Impressions, by their numbers, each from the time at which it can be credited. A question is a binary search."""

    def __init__(self, entries: Iterable[tuple[datetime, int]]) -> None:
        ordered = sorted(entries)
        self._times = [since for since, _ in ordered]
        self._highest = [-1, *accumulate((number for _, number in ordered), max)]

    def latest(self, ts: datetime) -> int:
        """-1 if there is none by then."""
        return self._highest[bisect_right(self._times, ts)]
