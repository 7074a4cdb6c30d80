"""A series is one metric of one model in one segment. This is how its days are read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple, TypeAlias

from rankwh.engines import DuckDB
from rankwh.package.measures import Measure
from rankwh.results.rows import Row, Rows
from rankwh.selection.selection import Selection


class Series(NamedTuple):
    model: str | None  # None for all models together
    dimension: str | None  # None, like the segment, for a model's total
    segment: str | None
    metric: str

    @classmethod
    def of(cls, row: Row) -> "Series":
        return cls(row["model"], row["dimension"], row["segment"], row["metric"])

    @property
    def place(self) -> str:
        return (self.model or "all models") + (f" in {self.dimension} {self.segment}" if self.dimension else "")

    @property
    def name(self) -> str:
        return f"{self.metric} of {self.place}" if self.model else self.metric


# Each row has at least `value`, `denominator` and `requests`.
Figures: TypeAlias = dict[date, dict[Series, Row]]


def published(
    selection: Selection, days: Iterable[date], measures: Sequence[Measure], split: Sequence[Measure], least: int
) -> Figures:
    """From the daily tables: the totals of `measures`, and those segments of `split` that alerts may watch."""
    most, dimensions = selection.settings.alerts.max_segments, selection.dimensions
    sql = selection.package.query(
        "selection/published", measures=measures, split=split, dimensions=dimensions, least=least, most=most
    )
    with selection.connect("daily_metrics", "daily_segment_metrics", days=days) as engine:
        return by_day(engine.rows(sql))


def summed(selection: Selection, engine: DuckDB, requests: str, measures: Sequence[Measure], least: int) -> Rows:
    """The same from a relation of requests, with the `variance` of one request."""
    most = selection.settings.alerts.max_segments
    return engine.rows(selection.package.macros.series(requests, measures, selection.dimensions, least, most))


def by_day(rows: Iterable[Row]) -> Figures:
    figures: Figures = defaultdict(dict)
    for row in rows:
        figures[row["dt"]][Series.of(row)] = row
    return figures


def batches(runs: Mapping[date, Row], most_requests: int) -> Iterator[list[date]]:
    """The days of these runs, in groups that have at most so many requests, or else one day."""
    days, size = list(runs), max(1, most_requests // max([1, *(run["requests"] for run in runs.values())]))
    return (days[first : first + size] for first in range(0, len(days), size))
