"""What the days being verified must have, and the queries that read them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rankwh.daily.logs import Logs
from rankwh.package.measures import Measure, daily_measures
from rankwh.package.signals import signals_of
from rankwh.reference.rules import Rules
from rankwh.reference.tables import Ranker
from rankwh.results.rows import Row, Rows
from rankwh.warehouse.forgotten import BLANK, Forgotten

BUCKETS = 2**20


@dataclass(frozen=True)
class Scope:
    """A day being built must have everything. A published one has the `tables`, and their columns, of its time,
    and is without its `forgotten` users."""

    measures: Sequence[Measure]
    dimensions: Sequence[str]
    tables: Mapping[str, Collection[str]] | None = None
    forgotten: Forgotten | None = None

    def has(self, table: str, column: str = "dt") -> bool:
        return self.tables is None or column in self.tables.get(table, ())

    @cached_property
    def is_old(self) -> bool:
        """A day from before request_items has 0, and not null, for what was never logged."""
        return not self.has("request_items")

    def expected(self, reference: Row, ours: Row | None) -> Row:
        """As much of the reference's row as the day can be held to."""
        if self.tables is None or ours is None:
            return reference
        return {column: value for column, value in reference.items() if ours.get(column, BLANK) != BLANK}


class Reader:
    """Runs the queries of sql/queries/verification on the days that the logs' package names."""

    def __init__(self, logs: Logs, scope: Scope | None = None) -> None:
        self.logs, self.engine, package = logs, logs.engine, logs.package
        self.package = package.using(sample_turn=package.variables["first_day"].toordinal(), bucket_count=BUCKETS)
        self.scope = scope or Scope(daily_measures(package), logs.settings.dimensions)
        self.attributes = [name for name in logs.settings.attributes if self.scope.has("request_items", name)]
        columns = {name: source.table.columns for name, source in logs.sources.items()}
        by_user = package.macros.matches_by_person()
        signals = {signal.name: signal for signal in signals_of(package)}
        self.rules = Rules(logs.settings, signals, columns, by_user, package.variables)

    def sql(self, query: str, /, **values: Any) -> str:
        return self.package.query(f"verification/{query}", columns=self.rules.columns, **values)

    def rows(self, query: str, /, **values: Any) -> Rows:
        return self.engine.rows(self.sql(query, **values))

    def table(self, name: str) -> Rows:
        """All of a small published table."""
        return self.engine.rows(f"select * from {name} where {self.package.macros.is_built('dt')}")

    def sums(self, table: str, keys: Sequence[str], sums: Mapping[str, str]) -> dict[tuple[Any, ...], Row]:
        """Sums of SQL expressions, by day and `keys`. Among those, a model is a Ranker."""
        rows = self.rows("sums", table=table, keys=keys, sums=sums)
        for row in rows if "model" in keys else []:
            row["model"] = Ranker(row.pop("surface", None), row["model"])
        return {tuple(row.pop(key) for key in ("dt", *keys)): row for row in rows}

    @cached_property
    def matches_by_user(self) -> bool:
        """Whether any event near these days names a person and no request."""
        if not all(
            self.rules.has(log, "user_id") or self.rules.has(log, "device_id") for log in ("events", "impressions")
        ):
            return False
        unnamed = f"select 1 from source_events where request_id is null and {self.package.macros.is_nearby()} limit 1"
        return not self.rules.has("events", "request_id") or bool(self.engine.rows(unnamed))
