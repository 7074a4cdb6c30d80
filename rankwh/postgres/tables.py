"""The tables in PostgreSQL. Each bears a mark in its comment, and one without the mark is never touched."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from rankwh.postgres.columns import Column, columns_of
from rankwh.postgres.connection import DataError, FeatureNotSupported, Session
from rankwh.results.errors import InputError, listed
from rankwh.results.rows import Row
from rankwh.warehouse.manifest import Manifest
from rankwh.warehouse.tables import LISTS, table_text

log = logging.getLogger(__name__)

MARK = "Published by rankwh."


@dataclass(frozen=True)
class Table:
    name: str
    text: str
    columns: list[Column]


@dataclass(frozen=True)
class Pinned:
    """A column that keeps its old type, because something in PostgreSQL depends on it."""

    table: str
    column: Column
    old_type: str
    dependents: list[str]


LEDGER = Table(
    "rankwh_days",
    f"One row per day that is here. {MARK}",
    columns_of(
        {
            "dt": {"type": "DATE", "text": "The day."},
            "run": {"type": "BIGINT", "text": "The warehouse's version of the day; null if it is to be copied again."},
            "built_at": {
                "type": "TIMESTAMP",
                "text": "When the day was built, in UTC, as in runs; null if it was refused.",
            },
            "has_lists": {"type": "BOOLEAN", "text": "Whether the day was copied with --lists."},
            "published_at": {"type": "TIMESTAMP", "text": "When the day was copied, in UTC."},
        }
    ),
)


def tables_of(manifest: Manifest, lists: bool) -> list[Table]:
    label = "Simulated data. " if manifest.simulated else ""
    return [
        Table(name, f"{label}{table_text(name)} {MARK}", columns_of(columns))
        for name, columns in manifest.tables.items()
        if lists or name != LISTS
    ]


def prepare(session: Session, tables: list[Table]) -> tuple[dict[str, list[Column]], list[Pinned]]:
    """Create what is missing. Returns the columns that were added or retyped, by table, and those that could not be."""
    if not session.run("find_schema"):
        session.run("create_schema")
    present = _describe(session)
    if foreign := [table.name for table in (LEDGER, *tables) if not _is_free(present[table.name])]:
        raise InputError(
            f"{session.place} already has {listed(foreign)}, which rankwh did not create.\n"
            "Publish to another schema, as with --schema rankwh."
        )
    pinned: list[Pinned] = []
    _prepare_table(session, LEDGER, present[LEDGER.name], pinned)
    _prepare_percentile(session)
    added = {
        table.name: new for table in tables if (new := _prepare_table(session, table, present[table.name], pinned))
    }
    for name in {row["name"] for row in session.run("find_replicated")} & {table.name for table in (LEDGER, *tables)}:
        session.run("identify_rows", name=name)
    return added, pinned


def empty(session: Session) -> None:
    """Remove every published day. The tables stay, with their grants and the views on them."""
    session.run("truncate", tables=ours(session))


def ours(session: Session) -> list[str]:
    """The tables that rankwh has created in the schema."""
    return [name for name, columns in _describe(session).items() if _is_free(columns)]


def _describe(session: Session) -> defaultdict[str, dict[str, Row]]:
    present: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for row in session.run("describe"):
        present[row["relation"]][row["name"]] = row
    return present


def _is_free(columns: Mapping[str, Row]) -> bool:
    """Whether a relation is absent or ours."""
    return all(column["relation_text"].endswith(MARK) for column in columns.values())


def _prepare_table(session: Session, table: Table, present: Mapping[str, Row], pinned: list[Pinned]) -> list[Column]:
    """Only what differs is altered, because ALTER TABLE locks readers out."""
    added = [column for column in table.columns if column.name not in present]
    retyped = [
        column for column in table.columns if column not in added and present[column.name]["type"] != column.type
    ]
    if not present:
        session.run("create_table", table=table)
    elif added:
        session.run("add_columns", table=table, columns=added)
    for column in retyped:
        try:
            _retype(session, table, column)
            added.append(column)
        except FeatureNotSupported:
            if not (dependents := [row["name"] for row in session.run("find_dependents", table=table, column=column)]):
                raise
            pinned.append(Pinned(table.name, column, present[column.name]["type"], dependents))
    comments = {(row["relation_text"], name, row["text"]) for name, row in present.items()}
    if any((table.text, column.name, column.text) not in comments for column in table.columns):
        session.run("comment", table=table)
    return added


def _retype(session: Session, table: Table, column: Column) -> None:
    """Change a column's type. If its values do not fit, they are dropped: their days are about to be replaced."""
    try:
        with session.connection.transaction():
            session.run("retype_column", table=table, column=column, keeps_values=True)
    except DataError:
        with session.connection.transaction():
            session.run("retype_column", table=table, column=column, keeps_values=False)


def _prepare_percentile(session: Session) -> None:
    if not (found := session.run("find_percentile")):
        session.run("create_percentile", mark=MARK)
    elif not found[0]["text"].endswith(MARK):
        log.warning("%s has a percentile() of its own, which stays as it is.", session.place)
