"""Takes the forgotten users out of a day's staged tables, before any reader can see them.

The rules go by the names of columns, so they cover a new table too. Every total stays, and so does every
row but a forgotten link.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path

from rankwh.engines.duck import DuckDB, file_list, identifier, literal
from rankwh.package.rendering import Package
from rankwh.warehouse.columns import select_from
from rankwh.warehouse.forgotten import BLANK, NEW_ID_PREFIX, Forgotten
from rankwh.warehouse.tables import compression_of

_REQUESTS = "recommendation_metrics"
_SEGMENTS = "daily_segment_metrics"
_LINKS = "user_devices"
_REJECTED = "rejected_rows"
# A day has nothing to remove unless one of these columns, or a rejected row, tells of a forgotten user.
SEARCHED = ("user_id", "device_id", "detail")
_NEW_ID = f"'{NEW_ID_PREFIX}' || left(digest_of('request ' || request_id), 24)"


def people_in(files: Callable[[str], Sequence[Path]]) -> str:
    """SQL for the day, user and device of each row that may have them, given the files of each table."""
    scans = (
        f"select *, {literal(table)} as source from {_texts_of(files(table), ['user_id', 'device_id'])}"
        for table in (_REQUESTS, "all_purchases", _LINKS)
    )
    return f"({' union all '.join(scans)})"


def _texts_of(files: Sequence[Path], names: Iterable[str]) -> str:
    """A relation of the day and these columns, which are null in a file that lacks them."""
    return f"({select_from(files, {'dt': {'type': 'DATE'}} | {name: {'type': 'VARCHAR'} for name in names})})"


def texts_sql(texts: Iterable[str]) -> str:
    """A relation with the column `text`. One JSON literal takes far less memory than a literal for each."""
    return f"(select unnest(from_json({literal(json.dumps(list(texts)))}, '[\"varchar\"]')) as text)"


class Anonymiser:
    def __init__(self, engine: DuckDB, forgotten: Forgotten) -> None:
        self.engine, self.forgotten, self.package = engine, forgotten, Package("duckdb")
        engine.execute("create table forgotten (digest text, words integer, is_device boolean)")
        engine.execute(self._sql("forgetting", salt=forgotten.salt))
        self._load(forgotten.words.items(), is_device=False)
        self._load(forgotten.devices.items(), is_device=True)

    def _load(self, digests: Iterable[tuple[str, int]], *, is_device: bool) -> None:
        """Through a file, as there may be millions."""
        with (file := self.engine.scratch_file(".csv")).open("w", encoding="utf-8") as stream:
            stream.writelines(f"{digest},{words},{is_device}\n" for digest, words in digests)
        self.engine.execute(f"copy forgotten from {file_list([file])[1:-1]} (header false, auto_detect false)")
        file.unlink()

    def count_words(self, texts: Iterable[str]) -> list[tuple[str, int]]:
        return self.engine.execute(f"select text, len(words_of(text)) from {texts_sql(texts)}")

    def forget_devices(self, people: str) -> None:
        """Forget the devices that the forgotten users have in `people`, from `people_in`."""
        found = self.engine.execute(self._sql("forgotten_devices", people=people))
        self.forgotten.add_devices(found)
        self._load(((self.forgotten.digest(device), words) for device, words in found), is_device=True)

    def days_concerned(self, files: Mapping[str, Sequence[Path]]) -> set[date]:
        """Given each table's files, the only days that `anonymise` may change. One search costs less than one a day."""
        rows = _texts_of([file for table in files for file in files[table]], SEARCHED)
        rejected = _texts_of(files.get(_REJECTED, []), ["request_id", "item_id", "file"])
        ids = f"select dt, unnest([request_id, item_id, file]) from {rejected}"
        self.engine.table("texts", f"select dt, detail as text from {rows} union {ids}")
        found = self.engine.execute(f"""
            select dt from texts where {self._mentions("texts", "text")}
            union
            select dt from (select distinct dt, user_id, device_id from {rows})
            where is_forgotten_user(user_id) or is_forgotten_device(device_id)""")
        return {day for (day,) in found}

    def anonymise(self, day_folder: Path) -> bool:
        """Rewrite the tables that mention a forgotten user, and tell whether there were any."""
        engine = self.engine
        folders = {folder.name: folder for folder in day_folder.iterdir()}
        texts = {table: self._read(folder) for table, folder in folders.items()}
        if _REQUESTS not in folders:  # The day was refused.
            engine.view(_REQUESTS, "select '' as request_id, '' as user_id where false")
        columns = texts.get(_REQUESTS, {"user_id"})
        engine.table("requests", self._sql("forgotten_requests", new_id=_NEW_ID, columns=columns))
        dimensions = self._private_dimensions(columns) if engine.value("select count(*) from requests") else {}

        changed = bool(dimensions)
        for table, folder in folders.items():
            new = self._new_values(table, texts[table]) | (dimensions if table == _REQUESTS else {})
            source = f"{table} left join requests on " + (
                "request_id = rankwh_request" if "request_id" in texts[table] else "false"
            )
            differs = " or ".join(f"({sql}) is distinct from {identifier(name)}" for name, sql in new.items())
            if new and engine.execute(f"select 1 from {source} where {differs} limit 1"):
                replaced = ", ".join(f"{sql} as {identifier(name)}" for name, sql in new.items())
                kept = f"not ({differs})" if table == _LINKS else "true"
                self._rewrite(folder, f"select {table}.* replace ({replaced}) from {source} where {kept}")
                changed = True
        if dimensions:
            names = [name for (name,) in engine.execute(f"select distinct dimension from {_SEGMENTS}")]
            private = [name for name in names if name.lower() in dimensions]
            self._rewrite(folders[_SEGMENTS], self._sql("merged_segments", dimensions=private))
        return changed

    def _new_values(self, table: str, texts: set[str]) -> dict[str, str]:
        """The new value, in SQL, of each text column that may identify a user.

        The SQL reads the columns of `requests`, which are null unless the row's request has a forgotten id.
        """
        is_own, has_device = "rankwh_is_own", "rankwh_request is not null"
        if table != _REQUESTS and "user_id" in texts:
            is_own += " or is_forgotten_user(user_id)"
        if table != _REQUESTS and "device_id" in texts:
            has_device += " or is_forgotten_device(device_id)"
        tests = {"user_id": is_own, "query": is_own, "device_id": has_device, "session_id": has_device}
        new = {name: f"case when {test} then null else {name} end" for name, test in tests.items() if name in texts}
        if "request_id" in texts:
            new["request_id"] = "coalesce(rankwh_new_id, request_id)"
        if table == _REJECTED:  # It has no user_id, and a malformed line may put the id in any column.
            in_id = self._mentions(table, "request_id")
            new["request_id"] = f"coalesce(rankwh_new_id, case when {in_id} then {_NEW_ID} else request_id end)"
            new["detail"] = _blanked("detail", f"{has_device} or {in_id} or {self._mentions(table, 'detail')}")
            for name in ("item_id", "file"):
                new[name] = _blanked(name, self._mentions(table, name, "is_distinctive(phrase)"))
        elif "detail" in texts:
            self._mentions(table, "detail")
            mended = "list_reduce(ids, lambda so_far, id: without_id(so_far, id), text)"
            new["detail"] = f"coalesce((select {mended} from {table}_detail_mentions where text = detail), detail)"
        return new

    def _private_dimensions(self, columns: set[str]) -> dict[str, str]:
        """New values for the dimensions in which some request tells of a forgotten user."""
        new = {}
        for nth, (name,) in enumerate(self.engine.execute(f"select distinct dimension from {_SEGMENTS}")):
            self.engine.table(f"private_{nth}", self._sql("private_values", dimension=name, columns=columns))
            if self.engine.value(f"select count(*) from private_{nth}"):
                new[name.lower()] = _blanked(identifier(name), f"request_id in (from private_{nth})")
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
        return self.package.query(f"warehouse/{name}", blank=BLANK, **values)


def _blanked(column: str, condition: str) -> str:
    return f"case when {column} is not null and ({condition}) then '{BLANK}' else {column} end"
