"""A series is one metric of one model in one segment. This is how its days are read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple, TypeAlias

from rankwh.daily.models import daily_package
from rankwh.errors import InputError, listed
from rankwh.measures import Measure, daily_measures, parse_measures
from rankwh.results import Row
from rankwh.warehouse import Warehouse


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


class Reader:
    """A warehouse, and the SQL package under its settings."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.settings = warehouse.settings
        self.package = daily_package(self.settings, datetime.now(UTC), "duckdb")
        # What the settings name, less what no day has been built with yet.
        columns = {name.lower() for name in warehouse.manifest.tables["recommendation_metrics"]}
        self.measures = {each.name: each for each in daily_measures(self.package) if each.column in columns}
        self.dimensions = [name for name in self.settings.dimensions if name.lower() in columns]
        self.ndcg = f"ndcg@{self.settings.k}"

    def measure(self, name: str) -> Measure:
        """One of the daily measures. As in the tables, a bare `ndcg` is the one at k."""
        name = parse_measures([name])[0].name
        if name == "ndcg" and name not in self.measures:
            name = self.ndcg
        if name not in self.measures:
            raise InputError(
                f"{name} is not in the daily tables, which have {listed(self.measures, most=20)}.\n"
                "Add it to `measures` in the settings, and rebuild the days with `rankwh metrics`."
            )
        return self.measures[name]

    def published(self, days: Iterable[date], measures: Sequence[Measure], least: int = 0) -> Figures:
        """From the daily tables. Segments with under `least` requests are left out."""
        sql = self.package.query("monitoring/published", measures=measures, dimensions=self.dimensions, least=least)
        with self.warehouse.connect(["daily_metrics", "daily_segment_metrics"], days) as engine:
            return by_day(engine.rows(sql))

    def summary_sql(self, requests: str, measures: Sequence[Measure], least: int) -> str:
        """The same from a relation of requests, with the `variance` of one request."""
        return self.package.query(
            "monitoring/summary", requests=requests, measures=measures, dimensions=self.dimensions, least=least
        )


def by_day(rows: Iterable[Row]) -> Figures:
    figures: Figures = defaultdict(dict)
    for row in rows:
        figures[row["dt"]][Series.of(row)] = row
    return figures
