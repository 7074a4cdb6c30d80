"""What the warehouse was built with. The settings may have gained measures and dimensions since."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime
from functools import cache

from rankwh.compiler.definitions import daily_package
from rankwh.package.days import spans_of
from rankwh.package.measures import Measure, daily_measures, parse_measures
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, listed, suggestion
from rankwh.settings import Settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import current_runs, redefined_metrics


class Built:
    """A warehouse, the SQL package under a surface's settings, and the measures and dimensions that some day has."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        # The DuckDB type of each column of a request.
        self.columns = {
            name: column["type"] for name, column in self.warehouse.columns("recommendation_metrics").items()
        }
        columns = {name.lower(): name for name in self.columns}
        self.query_column = columns.get("query")  # It may be listed as a dimension too.
        self.dimensions = [name for name in warehouse.settings.dimensions if name.lower() in columns]
        self.surface: str | None = None

        # Every copy shares these, so each is made once for a surface, and only if it is needed.
        self._settings = cache(
            lambda surface: warehouse.settings if surface is None else warehouse.settings.on(surface)
        )
        self._package = cache(lambda surface: daily_package(self._settings(surface), datetime.now(UTC), "duckdb"))
        self._measures = cache(
            lambda surface: [m for m in daily_measures(self._package(surface)) if m.column in columns]
        )

    @property
    def settings(self) -> Settings:
        return self._settings(self.surface)

    @property
    def package(self) -> Package:
        return self._package(self.surface)

    @property
    def measures(self) -> list[Measure]:
        return self._measures(self.surface)

    @property
    def ndcg(self) -> str:
        return f"ndcg@{self.settings.k}"

    def measure(self, text: str) -> Measure:
        first, *others = self.measures_named([text])
        if others:
            raise InputError(f"'{text}' names several measures. Give one, such as {first.name}.")
        return first

    def measures_named(self, texts: Iterable[str]) -> list[Measure]:
        """The measures that the texts name, without repeats. As in the tables, a bare `ndcg` is the one at k."""
        known = {each.name: each for each in self.measures}
        names = [name for text in texts for name in self._canonical(text)]
        names = [self.ndcg if name == "ndcg" and name not in known else name for name in names]
        for name in names:
            if name not in known:
                first = "" if name in self.settings.metrics else "Add it to `measures` in the settings. "
                raise InputError(
                    f"{name} is not in the daily tables, which have {listed(known, most=20)}.\n{first}Rebuild the days."
                )
        return [known[name] for name in dict.fromkeys(names)]

    def _canonical(self, text: str) -> list[str]:
        if text.lower() in self.settings.metrics:
            return [text.lower()]
        try:
            return [measure.name for measure in parse_measures([text], has_behaviour=True)]
        except InputError as error:
            if not self.settings.metrics:
                raise
            raise InputError(f"{error}\nYour own are: {listed(self.settings.metrics, most=20)}.") from None

    def dimension(self, text: str, days: Sequence[date], also: Sequence[str] = ()) -> str:
        """Resolve a name, in any letter case, to one of `also` or to a dimension that all these days have."""
        known = {each.lower(): each for each in [*self.settings.dimensions, *also]}
        if text.lower() == "model" and "model" not in also:
            raise InputError("these figures are already split by model. Name a dimension, or none.")
        if not (name := known.get(text.lower())):
            guess = f" {suggestion(text, known.values())}" if known else ""
            raise InputError(
                f"the tables have no dimension '{text}'.{guess}\n"
                "To add one, list it in `dimensions` and rebuild the days."
            )
        if name not in also:
            self.require("dimension", [name], days)
        return name

    def require(self, kind: str, names: Iterable[str], days: Sequence[date]) -> None:
        if lacking := self.lacking(kind, names, days):
            raise InputError(self.not_built(lacking))

    def lacking(self, kind: str, names: Iterable[str], days: Sequence[date]) -> dict[str, list[date]]:
        """For each name that some of these days lack, those days. `kind` is "metric" or "dimension"."""

        def names_in(table: str, column: str) -> set[tuple[date, str]]:
            rows = self.warehouse.facts(table, f"select distinct dt, {column} from {table}", days)
            return {(row["dt"], row[column]) for row in rows}

        metrics = names_in("daily_metrics", "metric")
        with_requests = sorted({day for day, _ in metrics})
        built = metrics if kind == "metric" else names_in("daily_segment_metrics", kind)
        if kind == "metric":
            built -= {(day, name) for name, changed in self.redefined(days).items() for day in changed}
        return {name: gaps for name in names if (gaps := [day for day in with_requests if (day, name) not in built])}

    def redefined(self, days: Sequence[date]) -> dict[str, list[date]]:
        """The team's metrics that meant something else on some of these days, and those days."""
        if not self.settings.metrics:
            return {}
        then = {day: redefined_metrics(self.settings, run) for day, run in current_runs(self.warehouse, days).items()}
        return {name: changed for name in self.settings.metrics if (changed := [d for d in then if name in then[d]])}

    def lacking_columns(self, names: Collection[str], days: Sequence[date]) -> dict[str, list[date]]:
        """The like, for the dimensions among these columns of a request, and for the query."""
        dimensions = [name for name in names if name in self.dimensions]
        lacking = self.lacking("dimension", dimensions, days) if dimensions else {}
        if (query := self.query_column) and query in names and query not in dimensions:
            sql = "select dt from recommendation_metrics group by dt having count(query) = 0"
            if found := self.warehouse.facts("recommendation_metrics", sql, days):
                lacking[query] = [row["dt"] for row in found]
        return lacking

    def lacking_attribute(self, name: str, days: Sequence[date]) -> dict[str, list[date]]:
        """The like, for an attribute of the items. A day on which nothing was shown lacks none."""
        table, known = "daily_attribute_exposure", [day for day in days if self.warehouse.has("request_items", day)]
        built = self.warehouse.facts(table, f"select distinct dt, attribute from {table}", known)
        shown = self.warehouse.facts("daily_positions", "select distinct dt from daily_positions", days)
        gaps = sorted({row["dt"] for row in shown} - {row["dt"] for row in built if row["attribute"] == name})
        return {name: gaps} if gaps else {}

    def not_built(self, lacking: dict[str, list[date]]) -> str:
        days = {day for each in lacking.values() for day in each}
        return f"Not built: {listed(lacking)} on {listed(spans_of(days))}. {self.warehouse.rebuild(days)}"
