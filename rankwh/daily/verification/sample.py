"""The rows that were drawn, as the reference reads them, and what is published of them."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import Any

from rankwh.compiler.definitions import daily_package
from rankwh.daily.verification.draw import Draw
from rankwh.daily.verification.findings import TOLERANCE
from rankwh.engines.duck import file_list, literal
from rankwh.reference.attribution import Ledger, Request, attribute
from rankwh.reference.items import greatest
from rankwh.reference.people import IDS
from rankwh.reference.requests import unmeasured
from rankwh.reference.tables import Context
from rankwh.results.rows import Row, Rows

_TYPES = {"text": "varchar", "integer": "bigint", "fraction": "double", "boolean": "boolean"}


class Sample:
    """It `is_whole` if it decides the daily tables by itself."""

    def __init__(self, draw: Draw) -> None:
        self.draw, self.reader, self.by_user, self._has_links = draw, draw.reader, draw.by_user, draw.has_links
        self._published: dict[str, Rows] = {}
        self.has_partial_people = self.by_user and self._has_links and any(map(self._is_partial, self._key_rows))
        self.is_whole = draw.is_whole and not self.has_partial_people
        self.has_left_some_out = draw.has_left_some_out or self.has_partial_people

    @cached_property
    def impressions(self) -> Rows:
        return self.reader.engine.rows("select * from sample_impressions")

    @cached_property
    def _events(self) -> list[Row]:
        if not self.reader.logs.settings.events:
            return []
        # The engine folds the case, as Python's rules differ for a few letters.
        events = self.reader.engine.rows("select *, lower(event_type) as folded_type from sample_events")
        return [event | {"event_type": event["folded_type"]} for event in events]

    @cached_property
    def ledger(self) -> Ledger:
        nameless_days = None
        if not self.reader.scope.has("all_purchases"):  # The release that built this day scored every request.
            nameless_days = []
        elif not self.is_whole:
            nameless_days = [row["dt"] for row in self.reader.rows("sample_nameless_days")]
        return attribute(self.impressions, self._events, self.reader.rules, nameless_days)

    def is_drawn(self, request: Request) -> bool:
        """Others came along because they share an id with a drawn one, and their events may be missing."""
        if not self.by_user:
            return (request.request_id, None) in self._keys
        ids = {name: min(request.values(name), default=None) for name in IDS}
        return (request.request_id, ids["user_id"] or ids["device_id"]) in self._keys and not self._is_partial(ids)

    def knows_buyer(self, purchase: Row) -> bool:
        """Whether the sample has all the rows from which a purchase could take an id."""
        has_request = self.is_whole or purchase["request_id"] is None or purchase["request_id"] in self._request_ids
        return has_request and (not self._has_links or (self.by_user and not self._is_partial(purchase)))

    @cached_property
    def _request_ids(self) -> set[str]:
        return {row["request_id"] for row in self.impressions}

    @cached_property
    def _key_rows(self) -> Rows:
        return self.reader.engine.rows("select * from sample_keys")

    @cached_property
    def _keys(self) -> set[tuple[str, str | None]]:
        return {(row["request_id"], row["user_id"] or row["device_id"]) for row in self._key_rows}

    def _is_partial(self, ids: Row) -> bool:
        return self._has_links and any((name, ids[name]) in self._partial for name in IDS)

    @cached_property
    def _partial(self) -> set[tuple[str, str]]:
        """The ids that lead, through rows and requests that have two, to one whose rows were not all read."""
        neighbours: dict[tuple[str, Any], set[tuple[str, Any]]] = defaultdict(set)
        for number, row in enumerate([*self._events, *self.impressions], -len(self._events)):
            place = ("event", number) if number < 0 else ("request", row["request_id"])
            for node in self.reader.rules.ids_of(row).items():
                if node[1]:
                    neighbours[node].add(place)
                    neighbours[place].add(node)
        read = {(name, row[name]) for row in self._key_rows for name in IDS}
        found = {node for node in neighbours if node[0] in IDS} - read
        queue = list(found)
        while queue:
            queue += (new := neighbours[queue.pop()] - found)
            found |= new
        return found

    def published(self, table: str) -> Rows:
        has_fractions = table == "recommendation_metrics"
        measures = [measure for measure in self.reader.scope.measures if measure.logs_only and has_fractions]
        if table not in self._published:
            values = self.draw.values | {"is_whole": self.is_whole}
            self._published[table] = self.reader.rows("sample_published", table=table, measures=measures, **values)
        return self._published[table]

    def draw_items(self) -> set[str]:
        self.draw.store("sample_items")
        return {row["item_id"] for row in self.reader.engine.rows("select item_id from sample_items")}

    def published_attribute(self, name: str) -> list[Row]:
        """Its rows of daily_attribute_exposure, with numbers as Python spells them, since engines differ."""
        is_number = self.reader.engine.kinds("select * from request_items")[name] == "fraction"
        rows = self.reader.rows("sample_attributes", name=name, is_whole=self.is_whole)
        return [row | {"value": str(float(row["value"]))} if is_number and row["value"] else row for row in rows]

    def context(self, days: Collection[date]) -> Context:
        reader = self.reader
        judgments: dict[str | None, dict[str, float]] = defaultdict(dict)
        for row in reader.rows("sample_judgments") if reader.logs.settings.judgments else []:
            judgments[row["query"]][row["item_id"]] = row["grade"]
        return Context(
            reader.rules, reader.scope.measures, self._catalogue(), judgments, self._unmeasured(days), self._evaluate
        )

    def _catalogue(self) -> dict[str, Row]:
        """An item that is listed more than once has its first publication, and the greatest of each attribute."""
        settings = self.reader.logs.settings
        listed: dict[str, list[Row]] = defaultdict(list)
        for row in self.reader.engine.rows("select * from sample_catalogue") if settings.items else []:
            listed[row["item_id"]].append(row)
        return {
            item: {name: greatest(row.get(name) for row in rows) for name in settings.attributes}
            | {"published_at": min(filter(None, (row.get("published_at") for row in rows)), default=None)}
            for item, rows in listed.items()
        }

    def _unmeasured(self, days: Collection[date]) -> dict[date, set[str]]:
        if self.reader.scope.is_old:
            return {day: set() for day in days}
        facts = {row.pop("dt"): row for row in self.reader.rows("day_facts")}
        otherwise = {"lacks_seconds": False, "lacks_revenue": False}
        return {day: unmeasured(self.reader.rules, **facts.get(day, otherwise)) for day in days}

    def _evaluate(self, table: str, rows: Sequence[Row], texts: Sequence[str]) -> list[tuple[float | None, ...]]:
        """The team's expressions are settings, so DuckDB computes them, but over the reference's own rows."""
        if not rows:
            return []
        logs, local = self.reader.logs, self.reader.engine.local
        kinds = logs.engine.kinds(f"select * from {table}")
        types = {name: _TYPES.get(kind, "timestamp") for name, kind in kinds.items() if name in rows[0]}
        types |= {"dt": "date", "rankwh_row": "bigint"} | dict.fromkeys(self.reader.rules.facts_in_formula, "varchar")
        file = local.scratch_file(".jsonl")
        with file.open("w", encoding="utf-8") as stream:
            for number, row in enumerate(self._with_published_rounding(table, rows)):
                print(json.dumps(row | {"rankwh_row": number}, default=str), file=stream)

        is_local = logs.package.dialect == "duckdb"
        macros = (logs.package if is_local else daily_package(logs.settings, logs.now, "duckdb")).macros
        values = ", ".join(f"cast({macros.team_sql(text)} as double)" for text in texts)
        columns = ", ".join(f"{literal(name)}: '{type_}'" for name, type_ in types.items())
        source = f"read_ndjson({file_list([file])}, columns = {{{columns}}}, hive_partitioning = false)"
        return [tuple(row.values()) for row in local.rows(f"select {values} from {source} order by rankwh_row")]

    def _with_published_rounding(self, table: str, rows: Sequence[Row]) -> Iterator[Row]:
        """Fractions that agree may still differ in their last bit, which a test such as ndcg >= 0.5 would magnify."""
        published = {(row["dt"], row["request_id"], row.get("item_id")): row for row in self.published(table)}
        for row in rows:
            ours = published.get((row["dt"], row["request_id"], row.get("item_id")), {})
            yield row | {
                name: value
                for name, value in ours.items()
                if isinstance(value, float)
                and isinstance(row.get(name), float)
                and math.isclose(value, row[name], rel_tol=TOLERANCE, abs_tol=TOLERANCE)
            }
