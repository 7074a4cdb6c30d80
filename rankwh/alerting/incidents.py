"""One cause makes many series fire. This groups them into incidents, and tells each in a few sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from rankwh.alerting.baseline import MONTH, WEEK
from rankwh.alerting.history import days_before, fit_for_baselines
from rankwh.alerting.status import has_fallen
from rankwh.alerting.watchlist import REQUESTS
from rankwh.package.days import Span
from rankwh.results.errors import listed
from rankwh.results.rows import Row, readable
from rankwh.selection.selection import Selection
from rankwh.selection.series import Series

# A change that begins late in a day may show in some series only on the next.
_SAME_START = timedelta(days=1)
_GONE = 0.75
# Segments that hold this much of a model's requests are as good as all of it.
_EVERYWHERE = 0.9
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Incident:
    rows: list[Row]  # each series on the last day that it fired; the first tells the story best
    likeliest: tuple[str, str] | None  # a dimension and its segment
    share: float | None  # that segment's part of the change in the total

    @property
    def since(self) -> date:
        """The start of the segment that it names, if that fires itself."""
        named = (row for row in self.rows if (row["dimension"], row["segment"]) == self.likeliest)
        since: date = next(named, self.rows[0])["since"]
        return since

    @property
    def headline(self) -> str:
        lead = self.rows[0]
        subject = short(Series.of(lead).name)
        if lead["value"] is None:
            return f"{subject} has had no value since {self.since}."
        size = f" {departure(lead):.0%}" if lead["expected"] else ""
        if lead["kind"] == "drift":
            return f"{subject} has drifted {'down' if has_fallen(lead) else 'up'}{size} since about {self.since}."
        moved, side = ("fell", "down") if has_fallen(lead) else ("rose", "up")
        if self.since >= lead["dt"]:
            return f"{subject} {moved}{size} on {lead['dt']}."
        return f"{subject} {moved} on {self.since}, and was still {side}{size} on {lead['dt']}."

    @property
    def details(self) -> list[str]:
        lead, *others = self.rows
        now, usual = (_figure(lead, column) for column in ("value", "expected"))
        day = f" on {lead['dt']}" if lead["kind"] == "drift" else ""
        sentences = [f"It was {now}{day}, where {usual} is usual."] if now else []
        if self.likeliest and self.share:
            segment = short(" ".join(self.likeliest))
            sentences.append(f"The likeliest segment is {segment}, with {self.share:.0%} of the change.")
        also = {
            "": [row["metric"] for row in others if row["metric"] != lead["metric"]],
            "for model ": [row["model"] for row in others if row["model"] not in (None, lead["model"])],
            "in ": [" ".join(place) for place in self._segments() if place != self.likeliest],
        }
        if parts := [word + listed(map(short, dict.fromkeys(names))) for word, names in also.items() if names]:
            sentences.append(f"Also firing: {'; '.join(parts)}.")
        return sentences

    def _segments(self) -> list[tuple[str, str]]:
        """Those that fire, but none of a dimension that fires everywhere."""
        sizes = {(row["model"], row["dimension"], row["segment"]): row["requests"] for row in self.rows}
        sums = Counter[tuple[str, str | None]]()
        for (model, dimension, _), requests in sizes.items():
            sums[model, dimension] += requests
        everywhere = {name for (model, name), size in sums.items() if size >= _EVERYWHERE * sums[model, None] > 0}
        return [(dimension, segment) for _, dimension, segment in sizes if dimension and dimension not in everywhere]

    def __str__(self) -> str:
        return " ".join([self.headline, *self.details])


def departure(row: Row) -> float:
    """How far a judged value is from the expected one, as a share of that."""
    return float(abs((row["value"] or 0) - row["expected"]) / (abs(row["expected"]) or 1))


def incidents(selection: Selection, firing: Iterable[Row]) -> list[Incident]:
    """The latest first. Sudden changes that began together are one incident, and so are drifts that overlap."""
    rows = sorted(_latest(firing), key=lambda row: (row["since"], row["dt"]))
    drifting = {(row["model"], row["metric"], row["dt"]) for row in rows if row["kind"] == "drift"}
    slow: list[list[Row]] = []
    sudden: list[list[Row]] = []
    for row in rows:
        # In a noisy segment, a slide is hard to tell from a step of some time ago.
        is_old = (row["dt"] - row["since"]).days >= WEEK
        if row["kind"] == "drift" or (is_old and (row["model"], row["metric"], row["dt"]) in drifting):
            groups, belongs = slow, slow and any(row["since"] <= each["dt"] for each in slow[-1])
        else:
            groups, belongs = sudden, sudden and row["since"] <= sudden[-1][0]["since"] + _SAME_START
        if not belongs:
            groups.append([])
        groups[-1].append(row)
    found = [_incident(selection, group, rows) for group in [*sudden, *slow]]
    return sorted(found, key=lambda each: (each.rows[0]["dt"], each.since), reverse=True)


def _latest(firing: Iterable[Row]) -> Iterator[Row]:
    """A change that fires on several days is told once, as it stood on the last."""
    covered: dict[Series, date] = {}
    for row in sorted(firing, key=lambda row: row["dt"], reverse=True):
        series = Series.of(row)
        if row["dt"] < covered.get(series, date.max):
            yield row
        covered[series] = min(row["since"], covered.get(series, date.max))


def _incident(selection: Selection, group: list[Row], firing: list[Row]) -> Incident:
    def priority(row: Row) -> tuple[bool, bool, int, float]:
        """Totals come first, then series that are all but gone, then traffic, whose loss may explain the others."""
        is_gone = has_fallen(row) and departure(row) > _GONE
        rank = [REQUESTS, selection.ndcg, "revenue", row["metric"]].index(row["metric"])
        return bool(row["dimension"]), not is_gone, rank, -departure(row)

    latest = {Series.of(row): row for row in sorted(group, key=lambda row: row["dt"])}
    rows = sorted(latest.values(), key=priority)
    lead = rows[0]
    if lead["dimension"]:
        return Incident(rows, (lead["dimension"], lead["segment"]), None)
    # A segment that has an incident of its own at the same time is told there, with its own start.
    meanwhile = [row for row in firing if row["since"] <= lead["dt"] and row["dt"] >= lead["since"]]
    taken = _places(meanwhile) - _places(rows)
    for found in _likeliest(selection, lead):
        if (place := (found["dimension"], found["segment"])) not in taken:
            return Incident(rows, place, found["share"])
    return Incident(rows, None, None)


def _places(rows: list[Row]) -> set[tuple[str, str]]:
    return {(row["dimension"], row["segment"]) for row in rows}


def _likeliest(selection: Selection, total: Row) -> list[Row]:
    """From the days of the change, and the week of days before it."""
    since, day = total["since"], total["dt"]
    before = sorted(fit_for_baselines(selection, days_before(since, MONTH)) - selection.no_baseline_for(day))[-WEEK:]
    sql = selection.package.query(
        "alerting/likeliest",
        # If a drift began with the history, there is no day before it, so its first day serves.
        since=since if before else since + timedelta(days=1),
        model=total["model"],
        metric=total["metric"] if total["model"] else "ap",
        sign=-1 if has_fallen(total) else 1,
        dimensions=selection.dimensions,
    )
    days = {*before, *fit_for_baselines(selection, Span(since, day)), day}
    with selection.connect("daily_segment_metrics", days=days) as engine:
        return engine.rows(sql)


def _figure(row: Row, column: str) -> str:
    return readable(round(row[column]) if row["metric"] == REQUESTS else row[column])


def short(name: str) -> str:
    """A name from the logs, on one line and of a length that a chat message can hold."""
    text = readable(name)
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
