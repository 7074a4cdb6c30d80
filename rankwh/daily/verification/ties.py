"""Sums over all rows, which tie the published tables to each other and to the logs, however small the sample is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from rankwh.daily.verification.findings import Between, Findings, Sum
from rankwh.daily.verification.scope import Reader
from rankwh.package.days import start_of
from rankwh.reference.exposure import common_volume
from rankwh.results.rows import Row

Sums = Mapping[tuple[Any, ...], Row]  # by day, and perhaps more


def check_ties(reader: Reader, findings: Findings) -> None:
    ties = _Ties(reader, findings)
    ties.shown()
    if reader.scope.has("request_items"):
        ties.items()
    ties.quality()
    ties.impressions()
    if reader.logs.settings.events:
        ties.events()


class _Ties:
    def __init__(self, reader: Reader, findings: Findings) -> None:
        self.reader, self.findings, self.rules = reader, findings, reader.rules
        self.item_sums = self._item_sums()
        quoted = reader.package.macros.identifier
        sums = {name: quoted(name) for name in self.item_sums if reader.scope.has("recommendation_metrics", name)}
        sums |= {"impressions": "shown", "all requests": "1", "empty requests": _count("shown = 0")}
        self.by_length = reader.sums("recommendation_metrics", ["model", "shown"], sums)
        self.by_model, self.by_day = _rolled_up(self.by_length, 2), _rolled_up(self.by_length, 1)
        self.positions = reader.sums("daily_positions", ["model", "position"], _plain("impressions clicks relevant"))
        self.by_position = _rolled_up({(day, at, model): row for (day, model, at), row in self.positions.items()}, 2)
        self.outcomes = reader.sums("daily_quality", ["input", "outcome"], _plain("row_count"))
        self.credits = reader.sums("credited_events", ["event_type"], {"rows": "1", "value": "value"})
        self.days = sorted(day for (day,) in self.by_day)

    def shown(self) -> None:
        """The filled positions, as five tables count them."""
        self._equal("daily_positions", _rolled_up(self.positions, 2), self.by_model, "impressions clicks relevant")
        exposure = self.reader.sums("daily_item_exposure", ["model"], _plain("impressions sampled_impressions"))
        self._equal("daily_item_exposure", exposure, self.by_model, "impressions")
        if self.reader.scope.has("shown_items"):
            lists = self.reader.sums("shown_items", ["position"], {"impressions": "1"})
            self._equal("shown_items", lists, self.by_position, "impressions")
        if self.reader.attributes:
            counted = self.reader.sums("daily_attribute_exposure", ["attribute", "position"], _plain("impressions"))
            ours = {key: row for key, row in counted.items() if key[1] in self.reader.attributes}
            filled = {
                (day, name, at): row for (day, at), row in self.by_position.items() for name in self.reader.attributes
            }
            self._equal("daily_attribute_exposure", ours, filled, "impressions")

        longest = max((length for *_, length in self.by_length), default=0)
        impressions: dict[tuple[date, str | None], dict[str, int]] = defaultdict(dict)
        for (day, model), row in exposure.items():
            impressions[day, model.surface][model.model] = row["impressions"]
        volumes = {key: common_volume(each, self.rules.shuffled(key[1])) for key, each in impressions.items()}
        for (day, model), row in exposure.items():
            bounds = Between(
                *(min(row["impressions"], volumes[day, model.surface] + over) for over in (0, longest - 1))
            )
            self._hold(day, f"daily_item_exposure for {model!r}", row, {"sampled_impressions": bounds})

    def items(self) -> None:
        """The requests' counts are sums of request_items, and those follow from credited_events."""
        sizes = {f"size of {name}": f"abs({value})" for name, value in self.item_sums.items()}
        by_position = self.reader.sums("request_items", ["position"], self.item_sums | sizes)
        measured = {day: [name for name in self.item_sums if self.by_day[day,][name] is not None] for day in self.days}
        for key in by_position.keys() | self.by_position.keys():
            ours, items = self.by_position.get(key, {}), by_position.get(key, {})
            names = {"clicks", "relevant"}.intersection(measured.get(key[0], []))
            expected = {name: items.get(name, 0) for name in names}
            self._hold(key[0], f"daily_positions at {key[1]}", {name: ours.get(name, 0) for name in names}, expected)

        by_day = _rolled_up(by_position, 1)
        for day in self.days:
            items, requests = defaultdict(float, by_day.get((day,), {})), self.by_day[day,]
            size = {name: (items[f"size of {name}"] or 0) + requests["all requests"] for name in self.item_sums}
            expected = {name: Sum(items[name] or 0, size[name]) for name in measured[day]}
            self._hold(day, "recommendation_metrics, against request_items,", requests, expected)

            ours = {"revenue": self._credited(day, "purchase", "value") + self._credited(day, "revenue", "value")}
            expected = {"revenue": Sum(items["revenue"] or 0, size["revenue"])}
            for name, signal in self.rules.signals.items():
                if (column := signal.request_column) and signal.kind in ("any", "sum"):
                    ours[name] = self._credited(day, name, "rows" if signal.kind == "any" else "value")
                    total = items[column] or 0
                    expected[name] = Between(total) if signal.kind == "any" else Sum(total, size[column])
            self._hold(day, "credited_events, against request_items,", ours, expected)

    def quality(self) -> None:
        reasons = self.reader.sums("daily_quality_reasons", ["input", "outcome"], _plain("row_count"))
        self._equal("daily_quality_reasons", reasons, self.outcomes, "row_count")
        rejected = {key[:2]: row for key, row in self.outcomes.items() if key[2] == "rejected"}
        listed = self.reader.sums("rejected_rows", ["input"], {"row_count": "1"})
        self._equal("rejected_rows", listed, rejected, "row_count")

    def impressions(self) -> None:
        """Every row is counted on its own day, but for late pages; and no position has more rows than were logged."""
        first = self.rules.settings.impressions.first_position
        logged: dict[date, Counter[int | None]] = defaultdict(Counter)
        for row in self.reader.rows("source_counts", name="impressions"):
            logged[row["day"]][None if row["position"] is None else row["position"] - first + 1] += row["row_count"]

        for day in self.days:
            counted, requests, rows = self._counted(day, "impressions"), self.by_day[day,], logged[day].total()
            used = Between(*(requests["impressions"] + requests[each] for each in ("empty requests", "all requests")))
            bounds = Between(rows, rows)
            if counted["all rows"] != rows:
                bounds = Between(rows - self._late_pages[day], rows + self._late_pages[day + timedelta(days=1)])
            self._hold(day, "daily_quality for impressions", counted, {"used": used, "all rows": bounds})
        for (day, position), row in self.by_position.items():
            if row["impressions"] > logged[day][position]:
                most = logged[day][position] + self._late_pages[day + timedelta(days=1)]
                self._hold(day, f"daily_positions at {position}", row, {"impressions": Between(0, most)})

    def events(self) -> None:
        """The used events are those of credited_events, and none of a day's events goes uncounted."""
        logged = _by_day(self.reader.rows("source_counts", name="events"))
        credited = _rolled_up(self.credits, 1)
        for day in self.days:
            counted, credits = self._counted(day, "events"), credited.get((day,), {}).get("rows", 0)
            in_own_rows = sum(self._credited(day, name, "rows") for name in self.rules.outcomes)
            least = logged[day] - (self._moving_events[day] if counted["all rows"] < logged[day] else 0)
            expected = {"used": Between(credits - in_own_rows, credits), "all rows": Between(least)}
            self._hold(day, "daily_quality for events", counted, expected)

    @cached_property
    def _late_pages(self) -> Counter[date]:
        days = {*self.days, *(day + timedelta(days=1) for day in self.days), *(day for day, _ in self.by_position)}
        midnights = [start_of(day, self.rules.settings.zone) for day in sorted(days)]
        return _by_day(self.reader.rows("late_pages", midnights=midnights))

    @cached_property
    def _moving_events(self) -> Counter[date]:
        window, by_user = self.rules.settings.attribution_hours, self.reader.matches_by_user
        return _by_day(self.reader.rows("moving_events", window=window, by_user=by_user))

    def _item_sums(self) -> dict[str, str]:
        """Each count of a request, and what one row of request_items adds to it."""
        sums = {
            "timed_clicks": _count("clicked and seconds is not null"),
            "bounces": _count("bounced"),
            "relevant": _count("behaviour_grade > 0"),
            **_plain("revenue seconds"),
        }
        for signal in self.rules.signals.values():
            if signal.request_column:
                column = self.reader.package.macros.identifier(signal.item_column)
                sums[signal.request_column] = _count(column) if signal.kind == "any" else column
        return sums

    def _credited(self, day: date, event_type: str, what: str) -> float:
        return self.credits.get((day, event_type), {}).get(what) or 0

    def _counted(self, day: date, name: str) -> Row:
        outcomes = ("used", "repeated", "unattributed", "rejected")
        counts = {outcome: self.outcomes.get((day, name, outcome), {}).get("row_count", 0) for outcome in outcomes}
        return counts | {"all rows": sum(counts.values())}

    def _equal(self, table: str, ours: Sums, theirs: Sums, columns: str) -> None:
        """A group that one side lacks counts as 0 there."""
        for key in sorted(ours.keys() | theirs.keys(), key=str):
            sides = [{name: side.get(key, {}).get(name) or 0 for name in columns.split()} for side in (ours, theirs)]
            self._hold(key[0], f"{table} for {', '.join(map(repr, key[1:]))}", *sides)

    def _hold(self, day: date, subject: str, ours: Row, expected: Row) -> None:
        self.findings.compare(day, f"the total of {subject}", ours, expected)


def _count(condition: str) -> str:
    return f"case when {condition} then 1 else 0 end"


def _plain(columns: str) -> dict[str, str]:
    return {name: name for name in columns.split()}


def _by_day(rows: Iterable[Row]) -> Counter[date]:
    counts = Counter[date]()
    for row in rows:
        counts[row["day"]] += row["row_count"]
    return counts


def _rolled_up(sums: Sums, length: int) -> Sums:
    """The sums over all but the first parts of their keys. As in SQL, a sum of nulls is null."""
    rolled: dict[tuple[Any, ...], Row] = defaultdict(dict)
    for key, row in sums.items():
        total = rolled[key[:length]]
        for name, value in row.items():
            total[name] = total.get(name) if value is None else (total.get(name) or 0) + value
    return dict(rolled)
