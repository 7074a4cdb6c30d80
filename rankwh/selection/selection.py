"""Which days and requests count. Every command and page that reads the tables begins here."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from datetime import date
from operator import itemgetter
from typing import Self

from rankwh.compiler.conditions import condition
from rankwh.engines import DuckDB, EngineError
from rankwh.engines.duck import identifier, literal
from rankwh.package.days import Span
from rankwh.results.errors import InputError, suggestion
from rankwh.results.rows import Row
from rankwh.selection.built import Built
from rankwh.selection.devices import before_devices, before_people, without_devices
from rankwh.selection.statuses import MISSING, PUBLISHED, Note, status_notes
from rankwh.selection.surfaces import one_surface
from rankwh.selection.users import Users
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.rules import current_runs, other_rules, under_present_rules

NO_VALUE = "(none)"
_REQUESTS = "recommendation_metrics"
# All requests, chosen or not: a user who comes back for another query has still come back.
VISITS = "visits"
TITLES = "item_titles"
# The columns of every request that the list which was shown cannot change.
_FIXED = ("dt", "ts", "request_id", "user_id", "device_id", "surface", "model")
# The tables that follow a choice of requests, and those that their rows are then made from.
_SOURCES = {
    _REQUESTS: [_REQUESTS],
    **{table: [_REQUESTS, table] for table in ("request_items", "shown_items", "credited_events")},
    **{table: [_REQUESTS] for table in ("daily_metrics", "daily_segment_metrics")},
    "daily_positions": [_REQUESTS, "request_items", "shown_items"],
}


class Selection(Built):
    """The published `days` of a `span` that count, and the requests of those for which a `condition` holds.

    It starts with everything. Each method that chooses returns a new selection.
    """

    def __init__(self, warehouse: Warehouse) -> None:
        super().__init__(warehouse)
        self.span = Span(warehouse.days[0], warehouse.days[-1])
        self.days = warehouse.days
        self.statuses = warehouse.statuses()
        self.notes: list[Note] = []
        self.values: dict[str, str] = {}  # by column
        self.where: str | None = None  # as the user wrote it
        self.condition = "true"
        self.read: set[str] = set()  # the columns in the condition
        self._users: dict[tuple[str, tuple[date, ...]], Users] = {}

    @classmethod
    def open(cls, config: Config) -> Self:
        return cls(Warehouse.open(load_settings(config)))

    def during(self, span: Span, accepted: Collection[str], *, is_asked: bool = False) -> Self:
        """The days that have one of these statuses and were built under the present rules. There may be none."""
        warehouse, statuses = self.warehouse, self.statuses
        runs = current_runs(warehouse, span)
        alike = under_present_rules(warehouse, runs)
        chosen = copy(self)
        chosen.span, chosen.days = span, [day for day in alike if statuses[day].status in accepted]
        # Only someone who named the days before the first build would miss them.
        first = span.first if is_asked else min(statuses)
        told = [day for day in span if day >= first and (day in alike or day not in runs)]
        chosen.notes = status_notes(statuses, told, chosen.days)
        if message := other_rules(warehouse, runs.values()):
            chosen.notes.append(Note.about(sorted(runs.keys() - alike), MISSING, f"Left out: {message}"))
        return chosen

    def asked_for(self, span: Span, accepted: Collection[str] = PUBLISHED) -> Self:
        """The like, of days that the user named. Then it is an error if none counts, or if one needs a rebuild."""
        if message := other_rules(self.warehouse, current_runs(self.warehouse, self.warehouse.days_in(span)).values()):
            raise InputError(message)
        chosen = self.during(span, accepted, is_asked=True)
        if not chosen.days:
            lines = [f"no day of {span} is sound.", *chosen.notes, "Mend the logs and rebuild, or choose other days."]
            raise InputError("\n".join(lines))
        chosen.require_columns(chosen.read)
        chosen.notes += without_devices(self.warehouse, before_devices(self.warehouse, chosen.days))
        return chosen

    def no_baseline_for(self, day: date) -> set[date]:
        """The days that were built under the present rules, and yet credited their events otherwise than this one."""
        if before_people(self.warehouse, [day]):
            return set()
        return before_devices(self.warehouse, self.warehouse.days)

    def on(self, surface: str | None, models: Iterable[str | None] = ()) -> Self:
        """One surface, under its own settings: the one named, or else the only one that has these models."""
        if self.warehouse.settings.surfaces is None:
            if surface is not None:
                raise InputError(
                    "the settings have no surfaces. Add a [surfaces] section and rebuild, or omit --surface."
                )
            return self
        named, default = self.surface if surface is None else surface, self.settings.default_surface
        return self._on(one_surface(self.served, named, list(filter(None, models)), default, str(self.span)))

    def each_surface(self) -> list[Self]:
        """A selection for each surface that has requests, or this one alone if there is no choice."""
        if self.warehouse.settings.surfaces is None or self.surface is not None:
            return [self]
        return [self._on(name) for name in self.served]

    def _on(self, surface: str) -> Self:
        chosen = copy(self)
        chosen.surface = surface
        return chosen

    @property
    def served(self) -> dict[str, set[str]]:
        """The models of each surface on these days. The surfaces of the settings come first, in their order."""
        served: dict[str, set[str]] = {name: set() for name in self.warehouse.settings.surfaces or {}}
        if "surface" in self.warehouse.columns("daily_metrics"):
            sql = "select distinct dt, surface, model from daily_metrics where surface is not null"
            for row in sorted(self.warehouse.facts("daily_metrics", sql, self.days), key=itemgetter("surface")):
                served.setdefault(row["surface"], set()).add(row["model"])
        return {name: models for name, models in served.items() if models}

    def having(self, values: Mapping[str, str]) -> Self:
        """The requests with these values in these columns."""
        tests = [f"coalesce({identifier(name)}, '{NO_VALUE}') = {literal(value)}" for name, value in values.items()]
        chosen = self._narrowed(tests, values)
        chosen.values = self.values | dict(values)
        return chosen

    def meeting(self, where: str | None, columns: Mapping[str, str] | None = None) -> Self:
        """The requests that meet the user's condition on these `columns`, by default those fixed in advance."""
        if where is None:
            return self
        sql, read = condition(where, "--where", columns or self.columns)
        fixed = {*_FIXED, self.query_column, *self.dimensions}
        if not columns and (outcomes := sorted(read - fixed)):
            raise InputError(
                f"--where reads '{outcomes[0]}', which depends on the list that was shown, so the figures would be "
                "biased.\nChoose requests by what was fixed before: a dimension, the query, the model or the time."
            )
        chosen = self._narrowed([f"({sql})"], read)
        chosen.where = where
        return chosen

    def _narrowed(self, tests: list[str], read: Iterable[str]) -> Self:
        chosen = copy(self)
        chosen.condition, chosen.read = " and ".join([self.condition, *tests]), {*self.read, *read}
        return chosen

    def require_columns(self, names: Collection[str]) -> None:
        if lacking := self.lacking_columns(names, self.days):
            raise InputError(self.not_built(lacking))

    def require_attribute(self, name: str) -> None:
        if lacking := self.lacking_attribute(name, self.days):
            raise InputError(self.not_built(lacking))

    def no_requests(self, column: str, name: str, others: Collection[str]) -> str:
        """What to say of a model or an arm that is not among those that have requests."""
        advice = suggestion(name, others) if others else "Nor has any other."
        return f"{column} '{name}' has no requests in {self.span}{' that meet --where' * bool(self.where)}. {advice}"

    @property
    def omissions(self) -> list[Note]:
        """The notes on the days that are left out, which are all that a baseline needs to mention."""
        return [note for note in self.notes if note.days[0] not in self.days]

    @property
    def runs(self) -> dict[date, Row]:
        return current_runs(self.warehouse, self.days)

    @property
    def unit(self) -> str:
        """The id that the views call user_id. By default it is the one that more requests have."""
        if "device_id" not in self.columns:
            if self.settings.experiment.unit == "device_id":
                raise InputError("the unit under [experiment] is device_id, but no day has one. Map it, and rebuild.")
            return "user_id"
        surface = "surface" if self.surface else "null"
        sql = (
            f"select dt, {surface} as place, count(device_id) - count(user_id) as surplus from {_REQUESTS} group by all"
        )
        rows = [] if self.settings.experiment.unit else self.warehouse.facts(_REQUESTS, sql, self.days)
        has_more_devices = sum(row["surplus"] for row in rows if row["place"] == self.surface) > 0
        return self.settings.experiment.unit or ("device_id" if has_more_devices else "user_id")

    def titles(self, items: Iterable[str]) -> dict[str, str]:
        """The titles that are known."""
        if "title" not in self.warehouse.columns("daily_item_exposure") or not (items := sorted(set(items))):
            return {}
        with self.connect(TITLES) as engine:
            return dict(engine.execute(f"select * from {TITLES} where item_id in ({', '.join(map(literal, items))})"))

    @property
    def users(self) -> Users:
        """The users of these days, whichever of their requests are chosen."""
        return self.users_of(self.days)

    def users_of(self, days: Iterable[date]) -> Users:
        if (key := (self.unit, tuple(sorted(days)))) not in self._users:
            with self.warehouse.connect([], key[1]) as engine:
                engine.view(_REQUESTS, self.rows_of(VISITS, list(key[1])))
                self._users[key] = Users.of(engine, self.package, self.unit)
        return self._users[key]

    @contextmanager
    def connect(self, *tables: str, days: Iterable[date] | None = None) -> Iterator[DuckDB]:
        """An engine with a view of each table, as it would be if the logs had held only the chosen requests.

        The tables of exposure follow only the choice of a surface. Those of health describe whole days.
        """
        days = sorted(set(self.days if days is None else days))
        with self.blamed(), self.warehouse.connect([], days) as engine:
            for table in tables:
                engine.view(table, self.rows_of(table, days))
            yield engine

    def rows_of(self, table: str, days: list[date]) -> str:
        if table == TITLES:
            # The newest day may have titles that were not mapped when these days were built.
            exposure = self.warehouse.select("daily_item_exposure", {*days, self.warehouse.days[-1]})
            title = "title" if "title" in self.warehouse.columns("daily_item_exposure") else "cast(null as text)"
            return self.package.query("selection/titles", exposure=exposure, title=title)
        stored = _REQUESTS if table == VISITS else table
        columns = self.warehouse.columns(stored)
        is_of_requests = table in _SOURCES and "model" not in columns
        if table in _SOURCES and (self.condition != "true" or (self.surface and is_of_requests)):
            sources = {name: self._of_surface(name, days) for name in _SOURCES[table]}
            rows = self.package.query("selection/chosen", table=table, sources=sources, selection=self)
        else:
            rows = self._whole(stored, days) if table == VISITS else self._of_surface(table, days)
        if {"user_id", "device_id"} <= columns.keys() and self.unit == "device_id":
            return f"select * replace (device_id as user_id) from ({rows})"
        return rows

    def _of_surface(self, table: str, days: list[date]) -> str:
        rows = self._whole(table, days)
        if self.surface is not None and {"surface", "model"} <= self.warehouse.columns(table).keys():
            return f"select * from ({rows}) where surface = {literal(self.surface)}"
        return rows

    def _whole(self, table: str, days: list[date]) -> str:
        """A day without a table would pass for a day without rows, so the user is told to rebuild it."""
        self.warehouse.require(table, days)
        return self.warehouse.select(table, days)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A well-formed condition can still fail on some value, as when it casts text to a number."""
        try:
            yield
        except EngineError as error:
            if self.where is None:
                raise
            raise InputError(f"--where cannot be computed: {error}\nIt is: {self.where}") from error
