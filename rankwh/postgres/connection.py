"""One publisher's session on one schema. No message repeats the URL, which may hold a password."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rankwh.package.rendering import Package
from rankwh.postgres.columns import NAME_BYTES
from rankwh.results.errors import InputError
from rankwh.results.rows import Row

try:
    import psycopg
    from psycopg import DataError as DataError
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.errors import FeatureNotSupported as FeatureNotSupported
    from psycopg.rows import dict_row
except ImportError:
    raise InputError("publishing needs psycopg. Install it with `pip install 'rankwh[postgres]'`.") from None

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
# An ALTER TABLE that waits for one reader holds up every later one, so it does not wait long.
TABLE_WAIT_SECONDS = 30
PUBLISHER_WAIT_SECONDS = 3600

_REMEDIES: dict[type, str] = {
    psycopg.errors.InsufficientPrivilege: "Publish as the role that owns the tables, with CREATE on the schema.",
    psycopg.errors.LockNotAvailable: "End the session that holds the lock (see pg_stat_activity), then run again.",
    psycopg.errors.ReadOnlySqlTransaction: "Publish to the primary server, as a role that may write.",
    psycopg.errors.UntranslatableCharacter: "Publish to a database whose encoding is UTF8.",
}


class Session:
    """In a transaction, names without a schema mean the one that is published to."""

    def __init__(self, connection: psycopg.Connection[Row], schema: str | None) -> None:
        self.connection = connection
        self._has_waited = False
        self.package = Package("postgres")
        self.schema = schema or connection.execute("select current_schema()").fetchall()[0]["current_schema"]
        if not self.schema:
            raise InputError("no schema on this role's search_path exists. Name one with --schema.")

    @property
    def place(self) -> str:
        info = self.connection.info
        return f"schema {self.schema} of {info.dbname} on {info.host}:{info.port}"

    def run(self, query: str, /, **values: Any) -> list[Row]:
        """Run a file of sql/queries/postgres."""
        cursor = self.connection.execute(self.package.query(f"postgres/{query}", schema=self.schema, **values))
        return cursor.fetchall() if cursor.description else []

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction that first waits for any other publisher to this schema.

        No lock or setting outlives it, because a pooler may give the next one another connection.
        """
        with self.connection.transaction():
            if not self.run("lock", wait=False)[0]["locked"]:
                if not self._has_waited:
                    log.warning("Another publish is writing to %s; taking turns with it.", self.place)
                self._has_waited = True
                self.run("lock", wait=True, seconds=PUBLISHER_WAIT_SECONDS)
            self.run("set_up_transaction", seconds=TABLE_WAIT_SECONDS)
            yield


@contextmanager
def open_session(url: str, schema: str | None) -> Iterator[Session]:
    if schema is not None and not 0 < len(schema.encode()) <= NAME_BYTES:
        raise InputError(f"a schema's name has 1 to {NAME_BYTES} bytes. Give another --schema.")
    try:
        with _connect(url) as connection:
            yield Session(connection, schema)
    except psycopg.Error as error:
        may_pass = isinstance(error, psycopg.OperationalError)
        remedy = _REMEDIES.get(
            type(error), f"{'Run' if may_pass else 'Mend that, then run'} again to publish the rest."
        )
        raise InputError(f"PostgreSQL: {_gist(error)}.\n{remedy} Every day there is whole.") from None


def _connect(url: str) -> psycopg.Connection[Row]:
    defaults = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", CONNECT_SECONDS),
        "fallback_application_name": "rankwh",
    }
    parameters: dict[str, Any] = defaults | _parse(url) | {"client_encoding": "utf8"}
    try:
        return psycopg.Connection.connect(autocommit=True, prepare_threshold=None, row_factory=dict_row, **parameters)
    except psycopg.Error as error:
        raise InputError(
            f"cannot connect to PostgreSQL: {_gist(error).removeprefix('connection failed: ')}.\n"
            "Check that the server is running, and the URL's host, port, database and user. "
            "The password comes from ~/.pgpass or PGPASSWORD."
        ) from None


def _parse(url: str) -> dict[str, Any]:
    """The URL's parameters. A malformed URL is refused here, because libpq's errors could reveal the password.

    libpq quotes what it cannot parse, and reads the rest of a password after a bare @ or / as a host or a port.
    """
    try:
        parameters = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        parameters = None
    has_stray_at = re.match(r"postgres(ql)?://.*[@/].*@", url, re.DOTALL)
    if parameters is None or has_stray_at or not re.fullmatch(r"[\d,]*", str(parameters.get("port", ""))):
        raise InputError(
            "the URL is not of the form postgresql://USER@HOST:PORT/DATABASE.\n"
            "Keep the password in ~/.pgpass or PGPASSWORD. Within a name or password, write @ as %40, "
            "/ as %2F and % as %25."
        )
    return parameters


def _gist(error: psycopg.Error) -> str:
    return " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split()).rstrip(".")
