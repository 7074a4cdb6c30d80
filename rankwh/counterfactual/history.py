"""Reads the days under study: their requests and outcomes from the warehouse, and their whole lists from the logs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, cast

from rankwh.counterfactual.curves import BUCKETS
from rankwh.daily.logs import Logs, open_logs, scratch_folder
from rankwh.daily.models import run_models
from rankwh.engines import DuckDB, EngineError
from rankwh.package.days import Day, Span, spans_of
from rankwh.results.errors import InputError, count_of, listed, suggestion
from rankwh.settings import Config, load_settings
from rankwh.warehouse import Warehouse
from rankwh.warehouse.built import Built
from rankwh.warehouse.forgotten import NEW_ID_PREFIX
from rankwh.warehouse.rules import rebuild, require_same_rules

_TABLES = ("recommendation_metrics", "request_items", "daily_positions")
# The share of the published requests, and of those with outcomes, that the logs may have lost or changed since.
_MAY_DIFFER = 0.01
# Lists count as paged if the long ones' click rate on top is off by this many standard errors, and by this share.
_PAGED_ERRORS, _PAGED_SHARE = 4, 0.05


class History(Built):
    """`engine` has the warehouse's tables and `requests`, which gives each request a key, a user and a bucket."""

    engine: DuckDB

    def __init__(self, warehouse: Warehouse, span: Span, stack: ExitStack) -> None:
        super().__init__(warehouse)
        self.span, self._stack = span, stack
        published = warehouse.days_in(span)
        self.days = self.sound_days(published)
        if not self.days:
            raise InputError(
                f"every published day of {span} was forced or has a hole in its logs; see daily_health.\n"
                "Choose other days, or mend the logs and build these again."
            )
        runs = require_same_rules(warehouse, self.days)
        self.require_items(self.days)
        self.notes = [
            f"{what}: {listed(spans_of(days))}."
            for what, days in {
                "Left out, as forced or with a hole in the logs": sorted({*published} - {*self.days}),
                "Not published": [day for day in span if day not in warehouse.runs],
                "Provisional, as events may still arrive": [day for day, run in runs.items() if not run["is_final"]],
            }.items()
            if days
        ]
        self.engine = stack.enter_context(warehouse.connect(_TABLES, self.days))
        self.has_query = "query" in self.engine.types("from recommendation_metrics")
        self._logs: Logs | None = None
        self.page: int | None = None  # the last position that is studied, if it is not the last of all
        # A count that the inputs cannot measure is null, and count() skips nulls.
        [(self.has_clicks, has_outcomes, self.top, self.depth)] = self.engine.execute(
            "select count(clicks) > 0, count(relevant) > 0, min(position), max(position) from daily_positions"
        )
        if not has_outcomes:
            raise InputError(
                f"the logs of {span} have no list with behaviour, so there is nothing to take the bias out of.\n"
                "Add [events] to the settings, or map an outcome such as click, and build the days again."
            )
        self._make_views()
        self._keep_to_first_page()

    def _make_views(self) -> None:
        for table in _TABLES:
            rows = self.warehouse.select(table, self.days)
            self.engine.view(table, rows if table == "recommendation_metrics" else self._on_page(f"({rows})"))
        self.engine.view("requests", self.sql("requests", buckets=BUCKETS))

    def _on_page(self, relation: str) -> str:
        return f"select * from {relation}" + (f" where position <= {self.page}" if self.page else "")

    def _keep_to_first_page(self) -> None:
        """A list whose second page was logged for want of a click on the first makes the first look poor."""
        if self.engine.value("select min(shown) < max(shown) from requests where shown > 0"):
            self.page = self.engine.value(self.sql("page", errors=_PAGED_ERRORS, share=_PAGED_SHARE))
        if self.page:
            self.depth = self.page
            self._make_views()
            self.notes.append(
                f"Only positions 1 to {self.page} are used, and items below count as unlogged. Whether a list goes on "
                "depends on the clicks above, as when a page is logged only if it is opened. If a filter or a layout "
                "sets the length instead, make that a dimension."
            )

    def sql(self, query: str, /, **values: Any) -> str:
        facts = {"has_query": self.has_query, "has_clicks": self.has_clicks, "dimensions": self.dimensions}
        package = self._logs.package if self._logs else self.package
        return package.query(f"counterfactual/{query}", page=self.page, **facts, **values)

    @cached_property
    def models(self) -> list[str]:
        return [name for (name,) in self.engine.execute("select distinct model from daily_positions order by model")]

    def model(self, name: str, place: str = "--model") -> str:
        if name not in self.models:
            raise InputError(
                f"{place} is '{name}', but no model of that name showed a list on {self.span}. "
                f"{suggestion(name, self.models)}"
            )
        return name

    def read_lists(self) -> None:
        """Make `lists`, the requests that the logs still hold, and `impressions`, every position of those.

        This replaces `engine`. Whatever may identify a user comes from the warehouse, where forgotten users stay
        forgotten; the logs add only the items that nothing happened to.
        """
        if self._logs:
            return
        if tables := [name for name, section in self.settings.inputs.items() if section.table and name != "events"]:
            raise InputError(f"this command reads the logs with DuckDB, but [{tables[0]}] is a table. Give its path.")
        settings = self.settings.model_copy(update={"engine": "duckdb"})
        scratch = self._stack.enter_context(scratch_folder(settings))
        span = Span(self.days[0], self.days[-1])
        logs = self._logs = self._stack.enter_context(open_logs(settings, span, scratch))
        engine = self.engine = cast(DuckDB, logs.engine)
        list(run_models(engine, logs.package.plan("int_rankwh__accepted_impressions"), settings, keep=True))
        self._make_views()
        engine.view("shown_items", self._on_page("int_rankwh__accepted_impressions"))
        with engine.joins_as_written():
            engine.table("misplaced", self.sql("misplaced"))
        engine.table("lists", self.sql("lists"), row_key="list_key")
        engine.view("impressions", self.sql("impressions"))
        self._check_lists()

    def _check_lists(self) -> None:
        days = self.engine.rows(self.sql("unmatched", forgotten=NEW_ID_PREFIX))
        missing, published, missing_with_items, with_items = (
            sum(day[name] for day in days) for name in ("missing", "requests", "missing_with_items", "with_items")
        )
        changed = [day["dt"] for day in days if day["missing"]]
        if missing > _MAY_DIFFER * published or missing_with_items > _MAY_DIFFER * with_items:
            raise InputError(
                f"the logs have lost or changed {missing:,} of the {published:,} published requests, on "
                f"{listed(spans_of(changed))}, and whole lists are only in the logs.\n"
                "If they were deleted, choose later days. If they were exported again, or their ids or positions are "
                f"mapped differently now: {rebuild(changed)}"
            )
        if missing:
            self.notes.append(f"Left out, as the logs have changed since the build: {count_of(missing, 'request')}.")


@contextmanager
def open_history(date: Day, to: Day | None, config: Config) -> Iterator[History]:
    warehouse = Warehouse.open(load_settings(config))
    with ExitStack() as stack:
        try:
            yield History(warehouse, Span.parse(date, to), stack)
        except EngineError as error:
            warehouse.blame_damage(error)
            raise
