"""`rankwh publish`: copy the new and changed days to PostgreSQL, each in one transaction."""

import logging
from datetime import date

from rankwh.days import spans_of
from rankwh.engines.base import EngineError
from rankwh.engines.duck import DuckDB
from rankwh.errors import InputError, count_of, listed
from rankwh.postgres import tables
from rankwh.postgres.columns import Column
from rankwh.postgres.connection import Session, open_session
from rankwh.postgres.copying import NUL_SIGN, Copier
from rankwh.results import Row, Rows
from rankwh.settings import Config, load_settings
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.rules import other_rules
from rankwh.warehouse.store import Warehouse

log = logging.getLogger(__name__)


def publish(url: str, *, schema: str | None = None, replace: bool = False, config: Config = "rankwh.toml") -> Rows:
    """Bring the tables in a PostgreSQL schema (default: the connection's) up to date with the warehouse.

    A schema holds one warehouse; `replace` first removes the days of another. Returns a row per day copied.
    """
    settings = load_settings(config)
    with open_session(url, schema) as session:
        # Opened only now: after waiting for another publisher, an earlier view of it would be out of date.
        warehouse = Warehouse.open(settings)
        try:
            with warehouse.connect(["runs"], warehouse.days) as engine:
                return _Publication(warehouse, engine, session).run(replace)
        except EngineError as error:
            raise InputError(
                f"cannot copy from {warehouse.root}: {error}\n"
                "Run again; if a file is damaged, rebuild its day first. Every day in PostgreSQL is whole."
            ) from error


class _Publication:
    def __init__(self, warehouse: Warehouse, engine: DuckDB, session: Session) -> None:
        self.warehouse, self.engine, self.session = warehouse, engine, session
        self.tables = tables.tables_of(warehouse.manifest)
        self.copier = Copier(engine, session)
        self.builds = engine.rows("select dt, built_at, is_current, rules, settings, version from runs order by dt")
        self.current = {build["dt"]: build for build in self.builds if build["is_current"]}

    def run(self, replace: bool) -> Rows:
        there = self._prepare(replace)
        days = [day for day, run in self.warehouse.runs.items() if there.get(day) != run]
        copied = [
            {"dt": day, "change": "replaced" if day in there else "new", "rows": self._copy_day(day)} for day in days
        ]
        if copied:
            self.session.run("analyze", tables=self.tables)
        self._warn()
        unchanged = len(self.warehouse.runs) - len(days)
        note = f"Copied {count_of(len(days), 'day')} to {self.session.place}; {unchanged:,} had not changed."
        return Rows(copied, ["dt", "change", "rows"], [note])

    def _prepare(self, replace: bool) -> dict[date, int | None]:
        """Ready the tables, or change nothing. Returns the version of each day that is there."""
        with self.session.connection.transaction():
            added = tables.prepare(self.session, self.tables)
            if replace:
                tables.empty(self.session)
            if there := self.session.run("days"):
                self._require_same_warehouse(there)
                for table, columns in added.items():
                    self._mark_for_refill(table, columns, [day["dt"] for day in there])
            return {day["dt"]: day["run"] for day in self.session.run("days")}

    def _require_same_warehouse(self, there: list[Row]) -> None:
        """A warehouse remembers its builds wherever it is moved. Another one, or an old backup, lacks some."""
        known = {(build["dt"], build["built_at"]) for build in self.builds}
        recovered = {build["dt"] for build in self.builds if is_recovered(build)}
        if foreign := [
            day["dt"] for day in there if (day["dt"], day["built_at"]) not in known and day["dt"] not in recovered
        ]:
            raise InputError(
                f"{self.session.place} has days that were not built in {self.warehouse.root}, or were deleted from it: "
                f"{listed(spans_of(foreign))}.\n"
                "Give each warehouse its own --schema or, to discard every day published there, add --replace."
            )

    def _mark_for_refill(self, table: str, columns: list[Column], days: list[date]) -> None:
        """A table or column that someone dropped, or whose type has changed, gets its values again."""
        select = self.warehouse.select(table, days)
        sql = self.session.package.query("postgres/days_with_values", select=select, columns=columns)
        if stale := [day for (day,) in self.engine.execute(sql)]:
            self.session.run("mark_days", days=stale)

    def _copy_day(self, day: date) -> int:
        log.info("Copying %s", day)
        with self.session.connection.transaction():
            self.session.run("delete_day", tables=[tables.LEDGER, *self.tables], day=day)
            rows = sum(self.copier.copy(self.warehouse.select(table.name, [day]), table) for table in self.tables)
            self.session.run("add_day", day=day, run=self.warehouse.runs[day], built_at=self.current[day]["built_at"])
        return rows

    def _warn(self) -> None:
        if names := sorted(self.copier.tables_with_nul):
            log.warning("PostgreSQL cannot store the NUL character; in %s it became %s.", listed(names), NUL_SIGN)
        if message := other_rules(self.warehouse, self.current.values()):
            log.warning("%s Until then, do not compare those days with the others.", message)
