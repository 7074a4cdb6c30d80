"""The tables that count only what was shown. Late events do not change them, so a refresh keeps their files."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import rankwh
from rankwh.daily.logs import Logs
from rankwh.daily.models import stage
from rankwh.daily.stamps import is_as_written
from rankwh.engines.duck import parquet
from rankwh.package.days import Span
from rankwh.package.rendering import Model
from rankwh.results.rows import Row
from rankwh.warehouse.stored_settings import to_store
from rankwh.warehouse.writer import Writer

_SHOWN = "int_rankwh__accepted_impressions"


@dataclass(frozen=True)
class Lists:
    logs: Logs
    writer: Writer
    days: Collection[date]
    runs: Mapping[date, Row]  # of the published days whose files may be kept

    def stage(self, model: Model) -> None:
        table, writer, warehouse = model.name, self.writer, self.writer.warehouse
        if others := [day for day in self.days if day not in self._kept]:
            self._read_only(others)
            stage(self.logs.engine, writer, others, model)
        for day in self._kept:
            writer.root.link(warehouse.commits[day].files(table, warehouse.listing(day)), writer.new_folder(table, day))
        if self._kept:
            self.logs.engine.read_parquet(table, writer.files(table, self.days))

    @cached_property
    def _kept(self) -> list[date]:
        """The days on which these tables would come out as they are published."""
        engine, package, warehouse = self.logs.engine, self.logs.package, self.writer.warehouse
        if engine is not engine.local:  # To send a cluster those tables costs more than to build them.
            return []
        days = [
            day
            for day in self.days
            if (run := self.runs.get(day)) and run["version"] == rankwh.__version__ and is_as_written(warehouse, day)
            if json.loads(run["settings"]) == json.loads(json.dumps(to_store(self.logs.settings)))
        ]
        for table in ("recommendation_metrics", "daily_item_exposure", "shown_items"):  # from the quickest to compare
            if not days:
                break
            self._read_only(days)
            published = f"select * from {parquet(warehouse.files(table, days))}"
            values = {"columns": engine.types(published), "shown_items": package.model("shown_items").sql}
            sql = package.query("checks/changed_lists", table=table, days=days, published=published, **values)
            changed = {row["dt"] for row in engine.rows(sql)}
            days = [day for day in days if day not in changed]
        return days

    def _read_only(self, days: Collection[date]) -> None:
        """A test on a row's day would leave the scan of the other days' impressions in place."""
        if self.runs:
            self.logs.engine.view(_SHOWN, self.logs.for_days(Span(min(days), max(days))).package.model(_SHOWN).sql)
