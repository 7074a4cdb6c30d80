"""The lists under study: those of the chosen requests on sound days, down to the end of their first page."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from rankwh.counterfactual.curves import BUCKETS
from rankwh.engines import DuckDB
from rankwh.package.days import Day, Span
from rankwh.results.errors import InputError, suggestion
from rankwh.selection.selection import Selection
from rankwh.selection.statuses import SOUND
from rankwh.settings import Config

_BY_POSITION = ("request_items", "daily_positions")
# Lists count as paged if the long ones' click rate on top is off by this many standard errors, and by this share.
_PAGED_ERRORS, _PAGED_SHARE = 4, 0.05


class History:
    """`engine` has the warehouse's tables and `requests`, which gives each request a person and a bucket."""

    def __init__(self, selection: Selection, engine: DuckDB) -> None:
        self.selection, self.engine = selection, engine
        self.span, self.settings, self.package = selection.span, selection.settings, selection.package
        self.notes: list[str] = [*selection.notes, *selection.users.notes()]
        self.has_query = bool(selection.query_column)
        self._has_lists = False
        self.page: int | None = None  # the last position that is studied, if it is not the last of all
        # A count that the inputs cannot measure is null, and count() skips nulls.
        [(self.has_clicks, has_outcomes, self.top, self.depth)] = self.engine.execute(
            "select count(clicks) > 0, count(relevant) > 0, min(position), max(position) from daily_positions"
        )
        if not has_outcomes:
            remedy = "Add [events] to the settings, or map an outcome such as click, and build the days again."
            raise InputError(
                f"the requests of {self.span} have no list with behaviour, so there is nothing to take the bias out of."
                f"\n{'Widen --where.' if selection.where and self.depth is None else remedy}"
            )
        engine.view("requests", self.sql("requests", buckets=BUCKETS))
        self._keep_to_first_page()

    def _view(self, table: str) -> None:
        rows = self.selection.rows_of(table, self.selection.days)
        self.engine.view(table, f"select * from ({rows})" + (f" where position <= {self.page}" if self.page else ""))

    def _keep_to_first_page(self) -> None:
        """A list whose second page was logged for want of a click on the first makes the first look poor."""
        if self.engine.value("select min(shown) < max(shown) from requests where shown > 0"):
            self.page = self.engine.value(self.sql("page", errors=_PAGED_ERRORS, share=_PAGED_SHARE))
        if self.page:
            self.depth = self.page
            self.engine.view("requests", self.sql("requests", buckets=BUCKETS))
            for table in _BY_POSITION:
                self._view(table)
            self.notes.append(
                f"Only positions 1 to {self.page} are used, and items below count as unlogged. Whether a list goes on "
                "depends on the clicks above, as when a page is logged only if it is opened. If a filter or a layout "
                "sets the length instead, make that a dimension."
            )

    def sql(self, query: str, /, **values: Any) -> str:
        facts: dict[str, Any] = {"has_query": self.has_query, "has_clicks": self.has_clicks, "page": self.page}
        facts |= {"dimensions": self.selection.dimensions, "users": self.selection.users}
        return self.package.query(f"counterfactual/{query}", **facts, **values)

    @cached_property
    def models(self) -> list[str]:
        return [name for (name,) in self.engine.execute("select distinct model from daily_positions order by model")]

    def model(self, name: str, place: str = "--model") -> str:
        if name not in self.models:
            among = " among the requests that meet --where" if self.selection.where else ""
            raise InputError(
                f"{place} is '{name}', but no model of that name showed a list on {self.span}{among}. "
                f"{suggestion(name, self.models)}"
            )
        return name

    def read_lists(self) -> None:
        """Make `lists`, which numbers the requests, and `impressions`, which has every position of them."""
        if self._has_lists:
            return
        self._has_lists = True
        self._view("shown_items")
        self.engine.table("lists", self.sql("lists", has_gaps=self.has_gaps(self.models)), row_key="list_key")
        stored = self.selection.warehouse.columns("shown_items")
        self.engine.view("impressions", self.sql("impressions", stored=stored))

    def has_gaps(self, models: list[str]) -> bool:
        return bool(self.engine.value(self.sql("has_gaps", models=models)))


def select(date: Day, to: Day | None, where: str | None, config: Config) -> Selection:
    return Selection.open(config).meeting(where).asked_for(Span.parse(date, to), SOUND)


@contextmanager
def open_history(selection: Selection) -> Iterator[History]:
    with selection.connect("recommendation_metrics", *_BY_POSITION) as engine:
        yield History(selection, engine)
