"""A series is one metric of one model in one segment. This is how its days are read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple, TypeAlias

from rankwh.package.measures import Measure
from rankwh.results.rows import Row
from rankwh.warehouse import Warehouse
from rankwh.warehouse.built import Built


class Series(NamedTuple):
    model: str
    dimension: str | None  # None, like the segment, for a model's total
    segment: str | None
    metric: str

    @classmethod
    def of(cls, row: Row) -> "Series":
        return cls(*(row[field] for field in cls._fields))

    @property
    def place(self) -> str:
        return self.model + (f" in {self.dimension} {self.segment}" if self.dimension else "")


# Each row has at least `value`, `denominator` and `requests`.
Figures: TypeAlias = dict[date, dict[Series, Row]]


class Reader(Built):
    def __init__(self, warehouse: Warehouse, most_segments: int | None = None) -> None:
        """With `most_segments`, only so many of a day's largest segments are read in each dimension."""
        super().__init__(warehouse)
        self.most_segments = most_segments

    def published(
        self, days: Iterable[date], measures: Sequence[Measure], least: int = 0, split: Sequence[Measure] | None = None
    ) -> Figures:
        """From the daily tables: the totals of `measures`, and the segments of `split`, by default the same.
        Segments with under `least` requests are left out."""
        sql = self.package.query(
            "selection/published",
            measures=measures,
            split=measures if split is None else split,
            dimensions=self.dimensions,
            least=least,
            most=self.most_segments,
        )
        with self.warehouse.connect(["daily_metrics", "daily_segment_metrics"], days) as engine:
            return by_day(engine.rows(sql))

    def summary_sql(self, requests: str, measures: Sequence[Measure], least: int) -> str:
        """The same from a relation of requests, with the `variance` of one request."""
        return self.package.query(
            "selection/summary",
            requests=requests,
            measures=measures,
            dimensions=self.dimensions,
            least=least,
            most=self.most_segments,
        )


def by_day(rows: Iterable[Row]) -> Figures:
    figures: Figures = defaultdict(dict)
    for row in rows:
        figures[row["dt"]][Series.of(row)] = row
    return figures


def batches(runs: Mapping[date, Row], most_requests: int) -> Iterator[list[date]]:
    """The days of these runs, in groups that have at most so many requests, or else one day."""
    days, size = list(runs), max(1, most_requests // max([1, *(run["requests"] for run in runs.values())]))
    return (days[first : first + size] for first in range(0, len(days), size))
