"""What the warehouse was built with. The settings may have gained measures and dimensions since."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime

from rankwh.days import spans_of
from rankwh.definitions import daily_package
from rankwh.engines import DuckDB
from rankwh.errors import InputError, listed, suggestion
from rankwh.measures import Measure, daily_measures, parse_measures
from rankwh.rendering import Package
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import rebuild


class Built:
    """A warehouse, the SQL package under its settings, and the measures and dimensions that some day has."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.settings = warehouse.settings
        self.package = daily_package(self.settings, datetime.now(UTC), "duckdb")
        columns = {name.lower() for name in warehouse.manifest.tables["recommendation_metrics"]}
        self.measures = [each for each in daily_measures(self.package) if each.column in columns]
        self.dimensions = [name for name in self.settings.dimensions if name.lower() in columns]
        self.ndcg = f"ndcg@{self.settings.k}"

    def measure(self, text: str) -> Measure:
        first, *others = self.measures_named([text])
        if others:
            raise InputError(f"'{text}' names several measures. Give one, such as {first.name}.")
        return first

    def measures_named(self, texts: Iterable[str]) -> list[Measure]:
        """Each once. As in the tables, a bare `ndcg` is the one at k."""
        known = {each.name: each for each in self.measures}
        names = [self.ndcg if m.name == "ndcg" and m.name not in known else m.name for m in parse_measures(texts)]
        for name in names:
            if name not in known:
                raise InputError(
                    f"{name} is not in the daily tables, which have {listed(known, most=20)}.\n"
                    "Add it to `measures` in the settings, and rebuild the days with `rankwh metrics`."
                )
        return [known[name] for name in dict.fromkeys(names)]

    def dimension(self, text: str, days: Sequence[date], also: Sequence[str] = ()) -> str:
        """A dimension that all these days have, or one of `also`, in any case of letters."""
        known = {each.lower(): each for each in [*self.settings.dimensions, *also]}
        if text.lower() == "model" and "model" not in also:
            raise InputError("these figures are already split by model. Name a dimension, or none.")
        if not (name := known.get(text.lower())):
            guess = f" {suggestion(text, known.values())}" if known else ""
            raise InputError(
                f"the tables have no dimension '{text}'.{guess}\n"
                "To add one, list it in `dimensions` and rebuild the days with `rankwh metrics`."
            )
        if name not in also:
            self.require("dimension", [name], days)
        return name

    def require(self, kind: str, names: Iterable[str], days: Sequence[date]) -> None:
        if lacking := self.lacking(kind, names, days):
            raise InputError(not_built(lacking))

    def lacking(self, kind: str, names: Iterable[str], days: Sequence[date]) -> dict[str, list[date]]:
        """Of these names of a `kind`, "metric" or "dimension", those that some days lack, and the days."""
        table = "daily_metrics" if kind == "metric" else "daily_segment_metrics"
        with self.warehouse.connect({"daily_metrics", table}, days) as engine:
            with_requests = [day for (day,) in engine.execute("select distinct dt from daily_metrics order by dt")]
            built = set(engine.execute(f"select distinct dt, {kind} from {table}"))
        return {name: gaps for name in names if (gaps := [day for day in with_requests if (day, name) not in built])}

    def regrading(self, engine: DuckDB) -> Package:
        """The package whose int_rankwh__behaviour grades the engine's credited_events as their build did."""
        has_grades = engine.value("select count(*) from credited_events where event_type = 'grade'")
        columns = ["grade"] if has_grades else []
        return self.package.using(dimensions=self.dimensions, impressions_columns=columns, items=None, judgments=None)


def not_built(lacking: dict[str, list[date]]) -> str:
    days = {day for each in lacking.values() for day in each}
    return f"Not built: {listed(lacking)} on {listed(spans_of(days))}. {rebuild(days)}"
