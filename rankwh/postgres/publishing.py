"""`rankwh publish`: copy the new and changed days to PostgreSQL, each in one transaction."""

import logging
import math
from contextlib import ExitStack
from datetime import date

from rankwh.engines.base import EngineError
from rankwh.engines.duck import DuckDB
from rankwh.package.days import spans_of
from rankwh.postgres import tables
from rankwh.postgres.columns import Column
from rankwh.postgres.connection import Session, open_session
from rankwh.postgres.copying import NUL_SIGN, Copier
from rankwh.results.errors import InputError, count_of, listed
from rankwh.results.rows import Row, Rows
from rankwh.selection.statuses import unsound_days
from rankwh.settings import Config, load_settings
from rankwh.warehouse.forgotten import UNFINISHED, Forgotten
from rankwh.warehouse.mending import is_recovered
from rankwh.warehouse.pruned import pruned_builds
from rankwh.warehouse.rules import other_rules
from rankwh.warehouse.store import Warehouse, place_of

log = logging.getLogger(__name__)


def publish(
    url: str, *, schema: str | None = None, replace: bool = False, lists: bool = False, config: Config = "rankwh.toml"
) -> Rows:
    """Bring the tables in a PostgreSQL schema (default: the connection's) up to date with the warehouse.

    A schema holds one warehouse; `replace` first removes the days of another. With `lists`, shown_items is
    copied too. Returns a row per day changed.
    """
    settings = load_settings(config)
    changes: list[Row] = []
    with open_session(url, schema) as session:
        try:
            while True:
                with ExitStack() as stack:
                    with session.transaction():
                        # Opened only now: after waiting for another publisher, an earlier view would be out of date.
                        warehouse = Warehouse.open(settings, may_be_empty=True)
                        engine = stack.enter_context(warehouse.connect([], []))
                        publication = _Publication(warehouse, engine, session, changes, lists)
                        publication.prepare(replace)
                    if publication.copy_days():
                        return publication.finish()
                    replace = False
        except EngineError as error:
            raise InputError(
                f"cannot copy from {place_of(settings)}: {error}\n"
                "Run again; if a file is damaged, rebuild its day first. Every day in PostgreSQL is whole."
            ) from error


class _Publication:
    def __init__(self, warehouse: Warehouse, engine: DuckDB, session: Session, changes: list[Row], lists: bool) -> None:
        self.warehouse, self.engine, self.session, self.changes = warehouse, engine, session, changes
        self.lists, self.tables = lists, tables.tables_of(warehouse.manifest, lists)
        self.copier = Copier(engine, session)
        self.builds = warehouse.facts("runs", "select * from runs", warehouse.days)
        self.here = {day: commit.run for day, commit in warehouse.commits.items()}
        self.current = {build["dt"]: build for build in self.builds if build["is_current"]}
        self.there: dict[date, int | None] = {}
        self.pinned: list[tables.Pinned] = []
        self.left_out: list[date] = []

    def prepare(self, replace: bool) -> None:
        """Ready the tables, and delete the days that were pruned."""
        added, self.pinned = tables.prepare(self.session, self.tables)
        if replace:
            tables.empty(self.session)
        if there := self.session.run("days"):
            self._require_same_warehouse(there)
            days = sorted(day["dt"] for day in there)
            for table, columns in added.items():
                self._mark_for_refill(table, columns, days)
            if self.lists and (bare := [day["dt"] for day in there if not day["has_lists"]]):
                self.session.run("mark_days", days=bare)
            for day in days:
                if day not in self.here:
                    self._delete_day(day)
                    self.changes.append({"dt": day, "change": "deleted", "rows": None})
        self.there = self._versions()

    def copy_days(self) -> bool:
        """Copy the days that differ.

        Returns False if another publisher has changed a day meanwhile. It may have seen newer builds than we have,
        so the caller must open the warehouse again.
        """
        for day, run in self.here.items():
            if self.there.get(day) == run:
                continue
            log.info("Copying %s", day)
            with self.session.transaction():
                if self._versions() != self.there:
                    return False
                self._delete_day(day)
                # Its earlier version goes all the same, as that may hold a user who has since been forgotten.
                if not self._fits(day):
                    self.left_out.append(day)
                    self.there.pop(day, None)
                    continue
                rows = sum(self.copier.copy(self._select(table.name, day), table) for table in self.tables)
                built_at = self.current.get(day, {}).get("built_at")
                self.session.run("add_day", day=day, run=run, built_at=built_at, lists=self.lists)
            self.changes.append({"dt": day, "change": "replaced" if day in self.there else "new", "rows": rows})
            self.there[day] = run
        return True

    def finish(self) -> Rows:
        if self.changes:
            with self.session.transaction():
                self.session.run("analyze", tables=self.tables)
        self._warn()
        if self.left_out:
            raise InputError(
                f"{listed(spans_of(self.left_out))} is left out of {self.session.place}; the rest is up to date.\n"
                + self._about_pinned()
            )
        if self.pinned:
            log.warning("%s", self._about_pinned())
        copied = {change["dt"] for change in self.changes} & self.here.keys()
        unchanged = len(self.here) - len(copied)
        notes = [f"Copied {count_of(len(copied), 'day')} to {self.session.place}; {unchanged:,} had not changed."]
        if deleted := sum(change["change"] == "deleted" for change in self.changes):
            notes.append(f"Deleted the {count_of(deleted, 'pruned day')} there too.")
        return Rows(self.changes, ["dt", "change", "rows"], [*notes, *unsound_days(self.warehouse.statuses())])

    def _fits(self, day: date) -> bool:
        """Whether the pinned columns can hold the day's values exactly."""
        query, select = self.session.package.query, self.warehouse.select
        return not any(
            self.engine.rows(query("postgres/find_misfit", select=select(pin.table, [day]), pin=pin))
            for pin in self.pinned
        )

    def _select(self, table: str, day: date) -> str:
        select = self.warehouse.select(table, [day])
        pinned = [pin for pin in self.pinned if pin.table == table]
        return self.session.package.query("postgres/as_pinned", select=select, pinned=pinned) if pinned else select

    def _about_pinned(self) -> str:
        causes = "".join(
            f"{pin.table}.{pin.column.name} cannot change from {pin.old_type} to {pin.column.type} "
            f"while it is used by {listed(pin.dependents, most=20)}.\n"
            for pin in self.pinned
        )
        return f"{causes}Drop what uses it, publish, and create that again."

    def _versions(self) -> dict[date, int | None]:
        return {day["dt"]: day["run"] for day in self.session.run("days")}

    def _require_same_warehouse(self, there: list[Row]) -> None:
        """Refuse a schema with builds that this warehouse does not know, as another one or an old backup would not."""
        known = pruned_builds(self.warehouse.root)
        known |= {(build["dt"], None if is_recovered(build) else build["built_at"]) for build in self.builds}

        def is_ours(day: Row) -> bool:
            # A backup from before a `forget` has the same builds, but an earlier version of the day.
            is_later = (day["run"] or 0) > self.here.get(day["dt"], math.inf)
            is_known = not known.isdisjoint({(day["dt"], day["built_at"]), (day["dt"], None)})
            return not is_later and (is_known or day["built_at"] is None)  # A refused day has no figures to lose.

        if foreign := [day["dt"] for day in there if not is_ours(day)]:
            raise InputError(
                f"{self.session.place} has days that were not built in {self.warehouse.root}, or were deleted from it: "
                f"{listed(spans_of(foreign))}.\n"
                "Give each warehouse its own --schema or, to discard every day published there, add --replace."
            )

    def _mark_for_refill(self, table: str, columns: list[Column], days: list[date]) -> None:
        """Have the days copied again that have values for these columns, which were just added or retyped."""
        select = self.warehouse.select(table, days)
        sql = self.session.package.query("postgres/days_with_values", select=select, columns=columns)
        if stale := [day for (day,) in self.engine.execute(sql)]:
            self.session.run("mark_days", days=stale)

    def _delete_day(self, day: date) -> None:
        """Its lists go too, even if they are not being copied: they may name a user who has since been forgotten."""
        self.session.run("delete_day", tables=tables.ours(self.session), day=day)

    def _warn(self) -> None:
        if names := sorted(self.copier.tables_with_nul):
            log.warning("PostgreSQL cannot store the NUL character; in %s it became %s.", listed(names), NUL_SIGN)
        if message := other_rules(self.warehouse, self.current.values()):
            log.warning("%s Until then, do not compare those days with the others.", message)
        if Forgotten(self.warehouse.root).is_unfinished:
            log.warning("%s Then publish again.", UNFINISHED)
