"""Finds where a candidate would put the items that earned something.

Placing a candidate, by score or by run, leaves the relations `moves` and `users` in the engine for the Estimator.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rankwh.counterfactual.history import History
from rankwh.engines import EngineError
from rankwh.inputs.scan import naming_damage
from rankwh.offline.loading import Loaded, Session
from rankwh.offline.sources import read
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, count_of, listed

KEYS = ("request_id", "query")
# A run's unlogged share is measured on a sample of about this many impressions, to avoid a join with all of them.
_SAMPLE = 500_000
# Sorting a run takes more memory than all else, so a large one is sorted in a few parts.
_ROWS_IN_PART, _MOST_PARTS = 7_000_000, 4


@dataclass(frozen=True)
class Placement:
    requests: int
    unlogged: float = 0.0  # the share of its exposure on items that their request did not show
    filled: float = 1.0  # the share of the logged positions for which it has an item
    unscored: float = 0.0  # the share of the items that earned something to which it gives no score


@dataclass(frozen=True)
class Reading:
    """How runs are to be read."""

    key: str | None
    rerank: bool
    columns: Mapping[str, str]
    encoding: str


class _OnDisk(Session):
    """A run may be as large as the logs, so what is parsed of it is not kept in memory."""

    def store(self, name: str, sql: str, *, is_costly: bool = True) -> str:
        (self.engine.spool if is_costly else self.engine.view)(f"given_{name}", sql)
        return f"given_{name}"


class Candidates:
    """Places one candidate at a time on the lists of some models. The engine must have `propensities`."""

    def __init__(self, history: History, models: list[str]) -> None:
        self.history, self.engine, self.models = history, history.engine, models
        [(self.requests, self.impressions, has_gaps)] = self.engine.execute(
            f"select count(*), sum(shown), bool_or(has_gaps) from lists where {history.package.macros.is_model(models)}"
        )
        self._table("outcomes", items="request_items")
        self._table("outcomes", "pinned_outcomes", items="pinned_request_items")
        self.engine.table("slots", self._sql("slots") + ("" if has_gaps else " limit 0"))

    def by_score(self, text: str, sql: str) -> Placement:
        """Reorder each logged list by an expression that `score_sql` has checked."""
        self._table("covered", key=None)
        try:
            self._table("placed_by_score", "placed", score=sql)
        except EngineError as error:
            raise InputError(f"--score cannot be computed: {error}\nIt is: {text}") from None
        faulty = "select request_id, position from placed join lists using (list_key) where isnan(score)"
        for row in self.engine.rows(f"{faulty} order by all limit 1"):
            raise InputError(
                f"--score is NaN at position {row['position']} of request '{row['request_id']}'. "
                f"Make it a number, or null to put the item last. It is: {text}"
            )
        if (unscored := self._unscored()) == 1:
            raise InputError(f"--score gives no item a number. Check the values of what it reads. It is: {text}")
        return Placement(self._move(), unscored=unscored)

    def by_run(self, source: Any, name: str, reading: Reading) -> Placement:
        """Replace each logged list with the run's or, when reranking, put its items in the run's order."""
        session = _OnDisk(self.engine, Package(), (), reading.columns, reading.encoding)
        with naming_damage(self.engine, session.files):
            return self._by_run(read(session, source, name, "run"), reading)

    def _by_run(self, run: Loaded, reading: Reading) -> Placement:
        engine, order = self.engine, run.values[0]
        score = "-position::double as score" if order == "position" else "score"
        engine.view("run", f"select query_id::text as query_id, item_id::text as item_id, {score} from {run.relation}")
        engine.table("ids", "select distinct query_id from run", row_key="id_key")
        key, requests = self._key(run, reading.key)
        self._table("covered", key=key, one_in=math.ceil(self.impressions * requests / self.requests / _SAMPLE) or 1)
        self._table("held", key=key if self.history.pins and not reading.rerank else None)
        self._rank(whole=reading.rerank)
        for query_id, position, one, another in engine.execute(self._sql("clash")) if order == "position" else ():
            raise InputError(
                f"{run.origin} has two items at position {position:.0f} of '{query_id}': '{one}' and '{another}'.\n"
                "Give each item a position of its own, or order by --column score=NAME."
            )
        if reading.rerank:
            self._table("placed_by_score", "placed", score=None, order=order)
            shares = {"unscored": self._unscored()}
        else:
            self._table("placed_by_run", "placed")
            with engine.joins_as_written():
                shares = {name: share for name, share in engine.rows(self._sql("exposure"))[0].items() if share}
        if 1 in (shares.get("unscored"), shares.get("unlogged")):
            paged = ", and that it keeps some logged items on the first page" if self.history.page else ""
            raise InputError(
                f"{run.origin} has no item in common with the lists that it names: it has "
                f"{self._some('run', 'item_id')}, and the logs {self._some('request_items', 'item_id')}.\n"
                f"Check that they spell their ids alike{paged}."
            )
        return Placement(self._move(), **shares)

    def _key(self, run: Loaded, chosen: str | None) -> tuple[str, int]:
        """Whether the run's ids are request ids or queries, and how many requests they cover.

        Numeric ids can match both, so one key must match clearly more than the other.
        """
        found = {row["key"]: row for row in self.engine.rows(self._sql("keys")) if chosen in (None, row["key"])}
        if not (found := {key: row for key, row in found.items() if row["ids"]}):
            queries = f" and the queries {self._some('lists', 'query')}" if self.history.has_query else ""
            raise InputError(
                f"{run.origin} has no request in common with {listed(self.models)} on {self.history.span}: its ids are "
                f"{self._some('run', 'query_id')}, but the request ids are {self._some('lists', 'request_id')}"
                f"{queries}.\nCheck the days and the model, and that it is keyed by request_id or by query."
            )
        most = {name: max(row[name] for row in found.values()) for name in ("ids", "requests")}
        likely = [key for key, row in found.items() if all(2 * row[name] > most[name] for name in most)]
        if len(likely) != 1 and self.engine.value("select bool_or(query is distinct from request_id) from lists"):
            raise InputError(
                f"the ids of {run.origin} could be request ids or queries. Say which: --key request_id or --key query."
            )
        return likely[0], found[likely[0]]["requests"]

    def _rank(self, whole: bool) -> None:
        parts = min(math.ceil(self.engine.value("select count(*) from run") / _ROWS_IN_PART), _MOST_PARTS)
        first, *others = (self._sql("ranked", whole=whole, parts=parts, part=nth) for nth in range(parts))
        with self.engine.joins_as_written():
            self.engine.table("ranked", first)
            for sql in others:
                self.engine.execute(f"insert into ranked {sql}")

    def _move(self) -> int:
        self._table("moves")
        self._table("users")
        requests = int(self.engine.value("select count(*) from covered"))
        for spent in ("placed", "ranked", "covered", "ids", "held"):
            self.engine.drop(spent)
        if not self.engine.value("select count(*) from moves"):
            raise InputError(
                f"nothing was clicked or graded in the {count_of(requests, 'request')} to replay. Add days or requests."
            )
        return requests

    def _unscored(self) -> float:
        return float(self.engine.value("select avg((score is null)::integer) from placed") or 0)

    def _some(self, relation: str, column: str) -> str:
        ids = self.engine.execute(f"select distinct {column} from {relation} where {column} <> '' order by 1 limit 3")
        return listed(f"'{each}'" for (each,) in ids)

    def _table(self, query: str, name: str | None = None, /, **values: Any) -> None:
        with self.engine.joins_as_written():
            self.engine.table(name or query, self._sql(query, **values))

    def _sql(self, query: str, /, **values: Any) -> str:
        return self.history.sql(query, models=self.models, **values)
