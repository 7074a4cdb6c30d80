"""Takes the forgotten users out of a day's staged tables, before any reader can see them.

The rules go by the names of columns, so they cover a new table too. Every row stays, and so does every total.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from rankwh.engines.duck import DuckDB, identifier, literal
from rankwh.package.rendering import Package
from rankwh.warehouse.forgotten import BLANK, NEW_ID_PREFIX, Forgotten
from rankwh.warehouse.tables import compression_of

NO_REQUESTS = "select null::date as dt, '' as request_id, '' as user_id where false"
_REQUESTS = "recommendation_metrics"
_SEGMENTS = "daily_segment_metrics"
_NEW_ID = f"'{NEW_ID_PREFIX}' || left(digest_of('request ' || request_id), 24)"
# Our own messages are full of counts, so a short number in one is taken for a user id only if it is in quotes.
_IS_NO_FIGURE = r"is_distinctive(phrase) or phrase !~ '\d+' or contains(text, '''' || phrase || '''')"


class Anonymiser:
    def __init__(self, engine: DuckDB, forgotten: Forgotten) -> None:
        self.engine, self.package = engine, Package("duckdb")
        digests, words = list(forgotten.words), list(forgotten.words.values())
        engine.execute(self._sql("forgetting", salt=forgotten.salt, digests=digests, words=words))

    def count_words(self, texts: Iterable[str]) -> list[tuple[str, int]]:
        listed = ", ".join(map(literal, texts))
        return self.engine.execute(f"select text, len(words_of(text)) from unnest([{listed}]) as texts (text)")

    def anonymise(self, day_folder: Path) -> list[str]:
        """Rewrite the tables that mention a forgotten user, and return their names."""
        engine = self.engine
        folders = {folder.name: folder for folder in day_folder.iterdir()}
        texts = {table: self._read(folder) for table, folder in folders.items()}
        if _REQUESTS not in folders:  # The day was refused.
            engine.view(_REQUESTS, NO_REQUESTS)
        has_query = "query" in texts.get(_REQUESTS, ())
        engine.table("requests", self._sql("forgotten_requests", new_id=_NEW_ID))
        dimensions = self._private_dimensions(has_query) if engine.value("select count(*) from requests") else {}

        changed = []
        for table, folder in folders.items():
            new = self._new_values(table, texts[table]) | (dimensions if table == _REQUESTS else {})
            source = f"{table} left join requests on " + (
                "request_id = rankwh_request" if "request_id" in texts[table] else "false"
            )
            differs = " or ".join(f"({sql}) is distinct from {identifier(name)}" for name, sql in new.items())
            if new and engine.execute(f"select 1 from {source} where {differs} limit 1"):
                replaced = ", ".join(f"{sql} as {identifier(name)}" for name, sql in new.items())
                self._rewrite(folder, f"select {table}.* replace ({replaced}) from {source}")
                changed.append(table)
        if dimensions:
            names = [name for (name,) in engine.execute(f"select distinct dimension from {_SEGMENTS}")]
            private = [name for name in names if name.lower() in dimensions]
            self._rewrite(folders[_SEGMENTS], self._sql("merged_segments", dimensions=private, blank=BLANK))
            changed.append(_SEGMENTS)
        return changed

    def _new_values(self, table: str, texts: set[str]) -> dict[str, str]:
        """The new value, in SQL, of each text column that may identify a user.

        The SQL reads `rankwh_user`, which is null unless the row belongs to a forgotten user's request.
        """
        new = {}
        if "user_id" in texts:
            is_forgotten = "digest_of(user_id) in (select digest from forgotten)"
            test = "rankwh_user is not null" if table == _REQUESTS else f"rankwh_user is not null or {is_forgotten}"
            new["user_id"] = f"case when {test} then null else user_id end"
            if "query" in texts:
                new["query"] = f"case when {test} then null else query end"
        elif "query" in texts:
            new["query"] = "case when rankwh_user is null then query end"
        if "request_id" in texts:
            new["request_id"] = "coalesce(rankwh_new_id, request_id)"
        if table == "rejected_rows":  # It has no user_id, and a malformed line may put the id in any column.
            in_id = self._mentions(table, "request_id")
            new["request_id"] = f"coalesce(rankwh_new_id, case when {in_id} then {_NEW_ID} else request_id end)"
            new["detail"] = _blanked(
                "detail", f"rankwh_user is not null or {in_id} or {self._mentions(table, 'detail')}"
            )
            for name in ("item_id", "file"):
                new[name] = _blanked(name, self._mentions(table, name, "is_distinctive(phrase)"))
        elif "detail" in texts:
            new["detail"] = _blanked("detail", self._mentions(table, "detail", _IS_NO_FIGURE))
        return new

    def _private_dimensions(self, has_query: bool) -> dict[str, str]:
        """New values for the dimensions that copy the query or the user id, or that contain a forgotten id."""
        new = {}
        for (name,) in self.engine.execute(f"select distinct dimension from {_SEGMENTS}"):
            column = identifier(name)
            copies = [f"bool_and(mentions({column}, user_id))", *([f"bool_and({column} = query)"] * has_query)]
            is_copy = self.engine.value(f"select {' or '.join(copies)} from {_REQUESTS}")
            quotes_user = f"is_distinctive(rankwh_user) and contains({column}, rankwh_user)"
            test = "rankwh_user is not null" if is_copy else quotes_user
            if self.engine.execute(
                f"select 1 from {_REQUESTS} join requests on request_id = rankwh_request where {test} limit 1"
            ):
                new[name.lower()] = _blanked(column, test)
        return new

    def _mentions(self, table: str, column: str, condition: str = "true") -> str:
        found = f"{table}_{column}_mentions"
        self.engine.table(found, self._sql("mentions", table=table, column=column, condition=condition))
        return f"({column} in (select text from {found}) and not starts_with({column}, '{NEW_ID_PREFIX}'))"

    def _read(self, folder: Path) -> set[str]:
        """Make a view of a staged table, and return the names of its text columns."""
        self.engine.read_parquet(folder.name, sorted(folder.glob("*.parquet")))
        return {name.lower() for name, kind in self.engine.kinds(folder.name).items() if kind == "text"}

    def _rewrite(self, folder: Path, sql: str) -> None:
        """The old files may be links to published ones, so they are never written to."""
        self.engine.copy(
            sql, draft := self.engine.scratch_file(".parquet"), f", compression {compression_of(folder.name)}"
        )
        shutil.rmtree(folder)
        folder.mkdir()
        draft.rename(folder / "data.parquet")
        self._read(folder)

    def _sql(self, name: str, **values: object) -> str:
        return self.package.query(f"warehouse/{name}", **values)


def _blanked(column: str, condition: str) -> str:
    return f"case when {column} is not null and ({condition}) then '{BLANK}' else {column} end"
