"""The lists under study: those of the chosen requests on sound days, in the ranker's own slots of their first page."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

from rankwh.counterfactual.curves import BUCKETS
from rankwh.counterfactual.expressions import pinned_sql
from rankwh.engines import DuckDB, EngineError
from rankwh.package.days import Day, Span
from rankwh.results.errors import InputError, suggestion
from rankwh.selection.selection import TITLES, Selection
from rankwh.selection.statuses import SOUND
from rankwh.settings import Config

log = logging.getLogger(__name__)

# Lists count as paged if the long ones' click rate on top is off by this many standard errors, and by this share.
_PAGED_ERRORS, _PAGED_SHARE = 4, 0.05
# The impressions of many days are joined to their requests in batches of about this many requests.
_BATCH = 1_000_000
# The checks read about this many ranked lists, or twice the shuffled ones if that is more.
_SAMPLE = 100_000


class History:
    """`engine` has the warehouse's tables and `requests`, which gives each request a person.

    The tables of items are not narrowed to the chosen requests, so a query joins them to those.
    """

    def __init__(self, selection: Selection, engine: DuckDB) -> None:
        self.selection, self.engine = selection, engine
        self.span, self.settings, self.package = selection.span, selection.settings, selection.package
        self.notes: list[str] = [*selection.notes, *selection.users.notes()]
        self.has_query = bool(selection.query_column)
        self.has_titles = False
        self.page: int | None = None  # the last position that is studied, if it is not the last of all
        self.pins: list[str] = []  # SQL for the slots that the ranker does not fill
        self._days, self._has_items, self._has_lists = selection.days, False, False
        self._view_days()
        self._traffic = engine.rows(
            "select dt, model, count(*) as lists from recommendation_metrics where shown > 0 group by all"
        )
        self.models = sorted({row["model"] for row in self._traffic})
        self._fill("daily_positions", (selection.rows_of("daily_positions", days) for days in self._batches()))
        # A count that the inputs cannot measure is null, and count() skips nulls.
        [(self.has_clicks, has_outcomes, self.top, self.depth)] = engine.execute(
            "select count(clicks) > 0, count(relevant) > 0, min(position), max(position) from daily_positions"
        )
        if not has_outcomes:
            remedy = "Add [events] to the settings, or map an outcome such as click, and build the days again."
            raise InputError(
                f"the requests of {self.span} have no list with behaviour, so there is nothing to take the bias out of."
                f"\n{'Widen --where.' if selection.where and self.depth is None else remedy}"
            )
        engine.view("requests", self.sql("requests"))
        self._keep_to_first_page()
        if self.settings.bias.pinned:
            self._pin_as_stated(self.settings.bias.pinned)

    def sql(self, query: str, /, **values: Any) -> str:
        facts: dict[str, Any] = {"has_query": self.has_query, "has_clicks": self.has_clicks, "page": self.page}
        facts |= {"has_titles": self.has_titles, "buckets": BUCKETS, "days": self._days}
        facts |= {"dimensions": self.selection.dimensions, "users": self.selection.users}
        return self.package.query(f"counterfactual/{query}", **facts, **values)

    def model(self, name: str, place: str = "--model") -> str:
        if name not in self.models:
            among = " among the requests that meet --where" if self.selection.where else ""
            raise InputError(
                f"{place} is '{name}', but no model of that name showed a list on {self.span}{among}. "
                f"{suggestion(name, self.models)}"
            )
        return name

    def ranked_models(self, name: str | None = None) -> list[str]:
        """The model of that name, or else the real rankers: a candidate has to beat those, and not the shuffle."""
        ranked = [each for each in self.models if each != self.settings.bias.shuffled]
        return [self.model(name)] if name else ranked or self.models

    @property
    def first(self) -> int:
        """The highest position that the ranker fills. A measured curve is relative to it."""
        return int(self.engine.value("select min(position) from daily_positions"))

    def lists_of(self, models: Sequence[str | None]) -> int:
        return sum(row["lists"] for row in self._traffic if row["model"] in models)

    def read_items(self) -> None:
        """Offer `shown_items`, which some days may lack."""
        self._has_items = True
        self._view_days()

    def read_lists(self) -> None:
        """Make `lists`, which numbers the requests, and `impressions`, which has every position of them."""
        if self._has_lists:
            return
        self._has_lists = True
        self.read_items()
        is_measured = bool(self.settings.bias.shuffled or self.settings.bias.harvest)
        sql = self.sql("lists", has_gaps=self.has_gaps(self.models), is_measured=is_measured)
        self.engine.table("lists", sql, row_key="list_key")
        stored = self.selection.warehouse.columns("shown_items")
        self.engine.view("impressions", self.sql("impressions", stored=stored))

    def read_titles(self) -> None:
        """Offer `item_titles`, from which an export takes a column if it has any."""
        self.engine.table(TITLES, self.selection.rows_of(TITLES, self.selection.days))
        self.has_titles = bool(self.engine.value(f"select count(*) from {TITLES}"))

    def sample(self, models: list[str], sources: Sequence[str] = ()) -> None:
        """Make what the checks read: `sampled`, with lists of these models and of a curve's sources, and `noticed`."""
        shuffled = self.settings.bias.shuffled
        ranked = self.lists_of([name for name in {*models, *sources} if name != shuffled])
        one_in = math.ceil(ranked / max(_SAMPLE, 2 * self.lists_of([shuffled]))) or 1
        sql = self.sql("sampled", models=models, sources=sources, shuffled=shuffled, one_in=one_in)
        self.engine.table("sampled", sql, row_key="list_key")
        self.fill("noticed", "noticed")

    def has_gaps(self, models: list[str]) -> bool:
        return bool(self.pins or self.engine.value(self.sql("has_gaps", models=models)))

    def pin(self, positions: Sequence[int]) -> None:
        """Take these positions out of every list."""
        self.pins.append(f"position in ({', '.join(map(str, positions))})")
        self.engine.execute(f"delete from daily_positions where {self.pins[-1]}")
        self._view_days()

    def fill(self, table: str, query: str, /, **values: Any) -> None:
        """Make a table of what a query gives for a few days at a time, so that no join grows with the range."""

        def queries() -> Iterator[str]:
            for days in self._batches():
                log.info("Reading the lists from %s", days[0])
                self._read(days)
                yield self.sql(query, **values)

        with self.engine.joins_as_written():
            self._fill(table, queries())
        self._read(self.selection.days)

    def some_days(self, models: list[str]) -> list[date]:
        """About one batch of these models' days, spread evenly up to the newest. That is enough to tell a layout."""
        days = sorted({row["dt"] for row in self._traffic if row["model"] in models})
        step = math.ceil(sum(row["lists"] for row in self._traffic if row["dt"] in days) / _BATCH)
        return sorted(days[::-step])

    @contextmanager
    def during(self, days: list[date], *, with_items: bool = False) -> Iterator[None]:
        """Narrow the views to these days. After an error the engine is given up, so they stay as they are."""
        had_items = self._has_items
        self._read(days)
        if with_items:
            self.read_items()
        yield
        self._has_items = had_items
        self._read(self.selection.days)

    def _read(self, days: list[date]) -> None:
        if days != self._days:
            self._days = days
            self._view_days()

    def _batches(self) -> Iterator[list[date]]:
        days = self.selection.days
        size = math.ceil(len(days) / (math.ceil(self.lists_of(self.models) / _BATCH) or 1))
        return (days[start : start + size] for start in range(0, len(days), size))

    def _fill(self, table: str, queries: Iterator[str]) -> None:
        self.engine.table(table, next(queries))
        for sql in queries:
            self.engine.execute(f"insert into {table} {sql}")

    def _view_days(self) -> None:
        warehouse, days, is_pinned = self.selection.warehouse, self._days, " or ".join(self.pins) or "false"
        self.engine.view("recommendation_metrics", self.selection.rows_of("recommendation_metrics", days))
        for table in ["request_items", *["shown_items"] * self._has_items]:
            warehouse.require(table, days)
            rows = f"select * from ({warehouse.select(table, days)}) where position <= {self.page or 'position'}"
            self.engine.view(table, f"{rows} and not ({is_pinned})")
            self.engine.view(f"pinned_{table}", f"{rows} and ({is_pinned})")

    def _keep_to_first_page(self) -> None:
        """A list whose second page was logged for want of a click on the first makes the first look poor."""
        with self.during(self.some_days(self.models)):
            if self.engine.value("select min(shown) < max(shown) from requests where shown > 0"):
                self.page = self.engine.value(self.sql("page", errors=_PAGED_ERRORS, share=_PAGED_SHARE))
        if self.page:
            self.depth = self.page
            self.engine.view("requests", self.sql("requests"))
            self.engine.execute(f"delete from daily_positions where position > {self.page}")
            self._view_days()
            self.notes.append(
                f"Only positions 1 to {self.page} are used, and items below count as unlogged. Whether a list goes on "
                "depends on the clicks above, as when a page is logged only if it is opened. If a filter or a layout "
                "sets the length instead, make that a dimension."
            )

    def _pin_as_stated(self, text: str) -> None:
        count = "select coalesce(sum(impressions), 0) from daily_positions"
        before = self.engine.value(count)
        self.pins.append(f"coalesce({pinned_sql(self.selection, text)}, false)")
        self.read_items()
        try:
            self.fill("daily_positions", "free_positions")
        except EngineError as error:
            raise InputError(f"pinned under [bias] cannot be computed: {error}\nIt is: {text}") from None
        if not (after := self.engine.value(count)):
            raise InputError(f"pinned under [bias] holds for every impression, so nothing can move. It is: {text}")
        self.notes.append(f"Pinned: {1 - after / before:.1%} of the impressions, which meet {text}.")


def select(
    date: Day, to: Day | None, where: str | None, surface: str | None, model: str | None, config: Config
) -> Selection:
    return Selection.open(config).meeting(where).asked_for(Span.parse(date, to), SOUND).on(surface, [model])


@contextmanager
def open_history(selection: Selection) -> Iterator[History]:
    with selection.connect() as engine:
        yield History(selection, engine)
