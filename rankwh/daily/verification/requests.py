"""A sample of requests, recomputed from the source rows, against their rows in every published table."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from operator import itemgetter
from typing import Any

from rankwh.daily.logs import Logs
from rankwh.daily.verification.draw import Draw
from rankwh.daily.verification.findings import Between, Findings, differences
from rankwh.daily.verification.people import check_people
from rankwh.daily.verification.sample import Sample
from rankwh.daily.verification.scope import BUCKETS, Reader, Scope
from rankwh.package.days import Span
from rankwh.reference import tables
from rankwh.reference.attribution import Credit, Request
from rankwh.reference.sessions import COUNTS, session_counts
from rankwh.results.rows import Row

log = logging.getLogger(__name__)

SAMPLE_REQUESTS = 1_000
SAMPLE_REQUESTS_A_DAY = 100
# A user or a request with more rows than this is not drawn, unless everything is to be verified.
MOST_ROWS = 50_000
# How many requests the reference holds in memory at once, and how many rows of days that it takes whole.
_SHARD_REQUESTS = 25_000
_WHOLE_ROWS = 300_000

_CREDIT = ("item_id", "position", "event_type", "value", "ts")
_REJECTED = ("input", "file", "line", "item_id")


def check_requests(
    logs: Logs, days: Mapping[date, int], findings: Findings, *, everything: bool = False, scope: Scope | None = None
) -> None:
    """`days` gives each day's number of requests."""
    reader = Reader(logs.for_days(Span(min(days), max(days))), scope)
    total = max(sum(days.values()), 1)
    wanted = total if everything else max(SAMPLE_REQUESTS, SAMPLE_REQUESTS_A_DAY * len(days))
    sampled = min(BUCKETS, math.ceil(BUCKETS * wanted / total))
    step = math.ceil(BUCKETS * _SHARD_REQUESTS / total)
    is_whole = min(sampled, step) == BUCKETS and _source_rows(reader) <= _WHOLE_ROWS
    for start in range(0, sampled, step):
        log.info("Verifying against the NumPy reference (%d%%)", 100 * start / sampled)
        buckets, most = range(start, min(start + step, sampled)), None if everything else MOST_ROWS
        sample = Sample(Draw(reader, buckets, by_user=reader.matches_by_user, is_whole=is_whole, most=most))
        _Comparison(sample, days, findings).run()

    for day, requests in days.items():
        if requests and not findings.compared[day]:
            _check_missed_day(Reader(logs.for_days(Span(day, day)), scope), day, requests, findings)


def _source_rows(reader: Reader) -> int:
    names = [name for name in ("impressions", "events") if name in reader.rules.columns]
    return sum(row["row_count"] for name in names for row in reader.rows("source_counts", name=name))


def _check_missed_day(reader: Reader, day: date, requests: int, findings: Findings) -> None:
    """A quiet day among busy ones, or one with few users, may have escaped the sample.

    If all its users are oversized, some of their requests are followed from their published credits onward.
    """
    first = min(BUCKETS, math.ceil(BUCKETS * SAMPLE_REQUESTS_A_DAY / requests))
    for by_user in dict.fromkeys([reader.matches_by_user, False]):
        start, has_left_some_out = 0, False
        while start < BUCKETS:
            buckets = range(start, min(BUCKETS, 8 * start or first))
            sample = Sample(Draw(reader, buckets, by_user=by_user, is_whole=False, most=MOST_ROWS))
            _Comparison(sample, [day], findings).run(takes_credits=by_user != reader.matches_by_user)
            if findings.compared[day]:
                return
            start, has_left_some_out = buckets.stop, has_left_some_out or sample.has_left_some_out
            if sample.has_partial_people:  # A larger sample would read ever more people whom it cannot compare.
                break
        if not has_left_some_out:
            findings.differences.append((day, f"the reference found no request on {day} to compare"))
            return


class _Comparison:
    def __init__(self, sample: Sample, days: Collection[date], findings: Findings) -> None:
        self.sample, self.days, self.findings = sample, days, findings
        self.scope = sample.reader.scope
        accepted = [each for each in sample.ledger.requests if each.day in days and not each.is_rejected]
        self.requests = {(each.day, each.request_id): each for each in accepted if sample.is_drawn(each)}
        self.not_drawn = {(each.day, each.request_id) for each in accepted} - self.requests.keys()
        # The rows of a forgotten user's requests were rewritten, so those count only toward the daily tables.
        self.rewritten: set[str] = set()
        if forgotten := self.scope.forgotten:
            ids = {each.request_id for each in accepted if forgotten.may_have_rewritten(each.rows)}
            self.rewritten = ids | set(map(forgotten.new_request_id, ids))

    def run(self, takes_credits: bool = False) -> None:
        requests, context = list(self.requests.values()), self.sample.context(self.days)
        credits = self._published("credited_events")
        if takes_credits:
            self._take(credits)
        lists = tables.request_items(requests, context)
        rows = tables.recommendation_metrics(requests, lists, self._sessions(), context)
        self._keyed("recommendation_metrics", ["request_id"], self._published("recommendation_metrics"), rows)
        if self.scope.has("request_items"):
            items = [item for items in lists for item in items]
            self._keyed("request_items", ["request_id", "item_id"], self._published("request_items"), items)
        self._credits(credits, tables.credited_events(requests))
        if not self.scope.forgotten:  # Any rejected row may have been rewritten; their number still counts.
            self._rejected()
        positions = tables.daily_positions(requests, lists, context)
        self._daily("daily_positions", ["position"], self.sample.reader.table("daily_positions"), positions)
        self._attributes(tables.daily_attribute_exposure(requests, context))
        self._exposure(tables.daily_item_exposure(requests, context))
        if self.scope.has("shown_items"):
            shown = (row for request in requests for row in tables.shown_items(request, context))
            self._keyed("shown_items", ["request_id", "position"], self._published("shown_items"), shown)
        check_people(self.sample, self.days, self.findings)
        if self.sample.is_whole:
            self._quality()
        self.findings.compared.update(request.day for request in requests)

    def _published(self, table: str) -> list[Row]:
        return [row for row in self.sample.published(table) if (row["dt"], row["request_id"]) not in self.not_drawn]

    def _sessions(self) -> dict[tuple[date, str], Row]:
        """The sample holds only parts of sessions, so they are made from all that is published of its people.

        Where someone has too many requests for that, or may have lost some to `forget`, the published counts stand.
        """
        reader = self.sample.reader
        if not any("sessions" in measure.reads for measure in self.scope.measures):
            return {}
        ids = [
            name for name in ("device_id", "user_id", "session_id") if name in ("user_id", *reader.rules.request_ids)
        ]
        peers = [] if self.scope.forgotten else reader.rows("peers", ids=ids, most=MOST_ROWS)
        published = {
            (row["dt"], row["request_id"]): {name: row[name] if any(map(row.get, ids)) else None for name in COUNTS}
            for row in self.sample.published("recommendation_metrics")
        }
        return dict.fromkeys(self.requests, dict.fromkeys(COUNTS)) | published | session_counts(peers)

    def _take(self, credits: Iterable[Row]) -> None:
        for request in self.requests.values():
            request.credits.clear()
        for row in credits:
            if credited := self.requests.get((row["dt"], row["request_id"])):
                credited.credits[row["item_id"]].append(
                    Credit(row["event_type"], row["value"], row["ts"], row.get("matched_by", ""))
                )

    def _credits(self, ours: Iterable[Row], reference: Iterable[Row]) -> None:
        if self.scope.is_old:  # It has no credit for a purchase that cost nothing.
            reference = (row for row in reference if (row["event_type"], row["value"]) != ("revenue", 0))
        columns = (*_CREDIT, "matched_by") if self.scope.has("credited_events", "matched_by") else _CREDIT
        self._unkeyed("credited_events", columns, ours, reference)

    def _rejected(self) -> None:
        ids = {row["request_id"] for row in self.sample.impressions} - {None}
        reference = [row for row in self.sample.ledger.rejected if self.sample.is_whole or row["request_id"] in ids]
        columns = _REJECTED if self.scope.is_old else (*_REJECTED, "detail")  # The migration clears an old day's.
        self._unkeyed("rejected_rows", columns, self.sample.published("rejected_rows"), reference)

    def _exposure(self, reference: Iterable[Row]) -> None:
        if not self.sample.is_whole:
            items = self.sample.draw_items()
            reference = (row for row in reference if row["item_id"] in items)
        self._daily("daily_item_exposure", ["item_id"], self.sample.published("daily_item_exposure"), reference)

    def _attributes(self, reference: Iterable[Row]) -> None:
        if names := self.sample.reader.attributes:
            ours = (row for name in names for row in self.sample.published_attribute(name))
            expected = (row for row in reference if row["attribute"] in names)
            self._daily("daily_attribute_exposure", ["attribute", "value", "position"], ours, expected)

    def _daily(self, table: str, key: Sequence[str], ours: Iterable[Row], reference: Iterable[Row]) -> None:
        """A sample that is not whole still sets the least that each count can be."""
        key = [*self.sample.reader.package.macros.served_by(), *key]
        if not self.sample.is_whole:
            counts = ("impressions", "clicks", "relevant")
            reference = [
                {name: row[name] for name in ("dt", *key)}
                | {name: Between(row[name]) for name in counts if row.get(name) is not None}
                for row in reference
            ]
        self._keyed(table, key, ours, reference, is_complete=self.sample.is_whole)

    def _quality(self) -> None:
        """daily_quality_reasons is held to this table by its sums."""
        reference = (
            {"dt": day, "input": name, "outcome": outcome, "row_count": count}
            for (day, name, outcome), count in self.sample.ledger.counts.items()
            if count
        )
        self._keyed("daily_quality", ["input", "outcome"], self.sample.reader.table("daily_quality"), reference)

    def _keyed(
        self, table: str, key: Sequence[str], ours: Iterable[Row], reference: Iterable[Row], is_complete: bool = True
    ) -> None:
        """Compare a table's rows by their `key`. Unless the reference `is_complete`, the SQL may have more."""
        published, expected = self._grouped(key, ours), self._grouped(key, reference)
        for values in published | expected if is_complete else expected:
            day, (row, *copies), [wanted] = values[0], published.get(values, [None]), expected.get(values, [None])
            problems = ["it is published more than once"] if copies else []
            if problems := problems + differences(row, wanted and self.scope.expected(wanted, row)):
                request = self.requests.get(values[:2]) if key[0] == "request_id" else None
                self.findings.note(
                    day, _subject(table, key, values[1:]), problems, _signals(request) if request else ""
                )

    def _unkeyed(self, table: str, columns: Sequence[str], ours: Iterable[Row], reference: Iterable[Row]) -> None:
        self.findings.compare_rows(table, ["request_id", *columns], self._compared(ours), self._compared(reference))

    def _compared(self, rows: Iterable[Row]) -> Iterator[Row]:
        return (row for row in rows if row["dt"] in self.days and row.get("request_id") not in self.rewritten)

    def _grouped(self, key: Sequence[str], rows: Iterable[Row]) -> dict[tuple[Any, ...], list[Any]]:
        groups, key_of = defaultdict(list), itemgetter("dt", *key)
        for row in self._compared(rows):
            groups[key_of(row)].append(row)
        return groups


def _subject(table: str, key: Sequence[str], values: Sequence[Any]) -> str:
    named = (f"{name.removesuffix('_id')} {value!r}" for name, value in zip(key, values, strict=True))
    return f"{', '.join(named)} in {table}"


def _signals(request: Request) -> str:
    """The request as the reference sees it, for the message."""
    described = (
        f"{item!r} at {request.first_positions.get(item)}: "
        + ", ".join(c.event_type if c.value is None else f"{c.event_type} {c.value:g}" for c in credits[:6])
        for item, credits in islice(request.credits.items(), 10)
    )
    return f"signals: {'; '.join(described) or 'none'}"
