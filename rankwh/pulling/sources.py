"""The databases that dbt builds in, behind one small interface. No message repeats an address or a password."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rankwh.engines import EngineError
from rankwh.engines.duck import DuckDB, identifier, literal
from rankwh.pulling.streaming import write_rows
from rankwh.results.errors import InputError
from rankwh.results.rows import Row

CONNECT_SECONDS = 10
# The warehouse's type for each of DuckDB's and Spark's, by name. Any other is text.
_TYPES = {
    "BOOLEAN": r"boolean",
    "BIGINT": r"u?(tiny|small|big|huge)?int(eger)?|decimal\(\d+, ?0\)",
    "DOUBLE": r"float|double|decimal.*",
    "DATE": r"date",
    "TIMESTAMP": r"timestamp.*",
}
_PYTHON_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", date: "DATE", datetime: "TIMESTAMP"}
_DRIVERS = {
    "postgresql": "rankwh[pull,postgres]",
    "trino": "rankwh[pull,trino]",
    "sc": "rankwh[pull] pyspark[connect]",
    "bigquery": "rankwh[pull] sqlalchemy-bigquery",
    "snowflake": "rankwh[pull] snowflake-sqlalchemy",
    "databricks": "rankwh[pull] databricks-sqlalchemy",
    "awsathena": "rankwh[pull] pyathena",
}
_MALFORMED = (
    "SOURCE is neither a DuckDB file nor an address such as postgresql://USER@HOST:PORT/DATABASE.\n"
    "Within a name or password, write @ as %40, / as %2F and % as %25."
)


class Source(ABC):
    """One schema of a database. A `where` is SQL that every engine takes."""

    def __init__(self, secrets: Sequence[str] = ()) -> None:
        self._secrets = secrets

    def types(self, table: str) -> dict[str, str]:
        """A table's columns, in order, with the types that they take in the warehouse; none if it does not exist."""
        with self._reading():
            return self._types(table)

    def rows(self, table: str, where: str = "true") -> list[Row]:
        """A few rows, of which a missing table has none."""
        with self._reading():
            names = list(self._types(table))
            return [dict(zip(names, row, strict=True)) for row in self._stream(table, where)] if names else []

    def save(self, table: str, types: Mapping[str, str], where: str, file: Path) -> None:
        """Write any number of rows as Parquet."""
        write_rows(self._guarded(table, where), types, file)

    def _guarded(self, table: str, where: str) -> Iterator[Sequence[Any]]:
        with self._reading():
            yield from self._stream(table, where)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # The drivers' errors have no class in common.
            cause = str(getattr(error, "orig", error))
            for secret in self._secrets:
                cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", cause)
            gist = " ".join(cause.strip().partition("\n")[0].split())[:300].rstrip(".")
            raise InputError(
                f"cannot read the source: {gist}.\nCheck its address and the user's rights, then run again."
            ) from None

    @abstractmethod
    def _types(self, table: str) -> dict[str, str]: ...

    @abstractmethod
    def _stream(self, table: str, where: str) -> Iterator[Sequence[Any]]: ...

    @abstractmethod
    def close(self) -> None: ...


class _DuckDBFile(Source):
    """DuckDB lets nobody read a file while dbt has it open, and nobody write it meanwhile."""

    def __init__(self, file: Path, schema: str | None, engine: DuckDB) -> None:
        super().__init__()
        self._engine, self._schema = engine, schema or "main"
        try:
            engine.execute(f"attach {literal(file.absolute())} as source (type duckdb, read_only)")
        except EngineError as error:
            if "lock" in str(error):
                raise InputError(f"{file} is in use, perhaps by dbt. Run again once that ends.") from None
            raise InputError(f"{file} cannot be opened as a DuckDB file. Give the `path` of dbt's profile.") from None

    def _types(self, table: str) -> dict[str, str]:
        found = self._engine.execute(
            "select column_name, data_type from duckdb_columns() where database_name = 'source' "
            f"and lower(schema_name) = {literal(self._schema.lower())} and table_name = '{table}' order by column_index"
        )
        return {name: _type_named(type_) for name, type_ in found}

    def _select(self, table: str, types: Mapping[str, str], where: str) -> str:
        columns = ", ".join(f"{identifier(name)}::{type_} as {identifier(name)}" for name, type_ in types.items())
        return f"select {columns} from source.{identifier(self._schema)}.{table} where {where}"

    def _stream(self, table: str, where: str) -> Iterator[Sequence[Any]]:
        return iter(self._engine.execute(self._select(table, self._types(table), where)))

    def save(self, table: str, types: Mapping[str, str], where: str, file: Path) -> None:
        self._engine.copy(self._select(table, types, where), file)

    def close(self) -> None:
        self._engine.execute("detach source")


class _Database(Source):
    """Any database for which a dialect of SQLAlchemy is installed."""

    def __init__(self, address: str, schema: str | None) -> None:
        import sqlalchemy

        super().__init__(_secrets_in(address))
        try:
            url = sqlalchemy.make_url(re.sub(r"^postgres(ql)?:", "postgresql+psycopg:", address))
        except (sqlalchemy.exc.ArgumentError, ValueError):
            raise InputError(_MALFORMED) from None
        if url.get_backend_name() == "postgresql":
            url = url.set(query={"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8", **url.query})
        try:
            url.get_dialect().import_dbapi()
        except sqlalchemy.exc.NoSuchModuleError as error:
            raise ImportError from error
        except AttributeError:  # An older dialect has another name for that, and loads its driver below.
            pass
        self._schema = schema
        with self._reading():
            self._engine = sqlalchemy.create_engine(url)

    def _types(self, table: str) -> dict[str, str]:
        import sqlalchemy

        try:
            columns = sqlalchemy.inspect(self._engine).get_columns(table, self._schema)
        except sqlalchemy.exc.NoSuchTableError:
            return {}
        return {column["name"]: _type_reflected(column["type"]) for column in columns}

    def _stream(self, table: str, where: str) -> Iterator[Sequence[Any]]:
        import sqlalchemy

        rows = sqlalchemy.table(table, schema=self._schema)
        query = sqlalchemy.select(sqlalchemy.text("*")).select_from(rows).where(sqlalchemy.text(where))
        with self._engine.connect() as connection:
            yield from connection.execution_options(yield_per=10_000).execute(query)

    def close(self) -> None:
        self._engine.dispose()


class _Spark(Source):
    """A session of our own on a Spark Connect server.

    Its rows are streamed. Fetching them as a build does would switch all of PySpark in this process to Connect.
    """

    def __init__(self, address: str, schema: str | None) -> None:
        from pyspark.sql.connect.session import SparkSession

        super().__init__(_secrets_in(address))
        self._prefix = "".join(f"`{part.replace('`', '``')}`." for part in schema.split(".")) if schema else ""
        with self._reading():
            self._session = SparkSession(connection=address)
            # By default, the client tries for ten minutes to reach a server.
            self._session.client.set_retry_policies([_few_retries()])
            self._session.conf.set("spark.sql.session.timeZone", "UTC")

    def _types(self, table: str) -> dict[str, str]:
        if not self._session.catalog.tableExists(self._prefix + table):
            return {}
        return {name: _type_named(type_) for name, type_ in self._session.table(self._prefix + table).dtypes}

    def _stream(self, table: str, where: str) -> Iterator[Sequence[Any]]:
        self._session.catalog.refreshTable(self._prefix + table)  # A session remembers a table's files.
        rows = self._session.table(self._prefix + table).where(where)
        # An instant would arrive in this machine's time zone.
        times = {name: rows[name].cast("timestamp_ntz") for name, type_ in rows.dtypes if type_ == "timestamp"}
        return (rows.withColumns(times) if times else rows).toLocalIterator()

    def close(self) -> None:
        with self._reading():
            self._session.stop()


@contextmanager
def open_source(source: str, schema: str | None, engine: DuckDB) -> Iterator[Source]:
    """`engine` reads a DuckDB file."""
    if not (scheme := re.match(r"([a-z][a-z0-9]*)[\w+]*://", source)):
        if not (file := Path(source).expanduser()).is_file():
            is_path = not re.search(r"[=@:]", source)
            raise InputError(f"{source} is no file. Give dbt's DuckDB file, or an address." if is_path else _MALFORMED)
        opened: Source = _DuckDBFile(file, schema, engine)
    elif re.search(r"://[^?]*[@/][^?]*@", source):  # The rest of the password would be read, and shown, as a host.
        raise InputError(_MALFORMED)
    else:
        try:
            opened = (_Spark if scheme[1] == "sc" else _Database)(source, schema)
        except ImportError:
            packages = _DRIVERS.get("postgresql" if scheme[1] == "postgres" else scheme[1])
            install = packages and "Run: pip install " + " ".join(f"'{name}'" for name in packages.split())
            raise InputError(
                f"no driver for {scheme[1]}:// is installed. {install or 'Install its dialect of SQLAlchemy.'}"
            ) from None
    with closing(opened):
        yield opened


def _secrets_in(address: str) -> list[str]:
    found = re.findall(r"://[^:/@]*:([^@]+)@", address)
    found += re.findall(r"(?i)[?&;][\w.-]*(?:pass|pwd|token|secret|key|credential)[\w.-]*=([^&;]+)", address)
    return [*found, *map(unquote, found)]


def _type_named(name: str) -> str:
    return next((ours for ours, theirs in _TYPES.items() if re.fullmatch(theirs, name, re.IGNORECASE)), "VARCHAR")


def _type_reflected(type_: Any) -> str:
    try:
        python_type = type_.python_type
    except NotImplementedError:
        return _type_named(type(type_).__name__)
    if python_type is Decimal:
        return "BIGINT" if getattr(type_, "scale", None) == 0 else "DOUBLE"
    return _PYTHON_TYPES.get(python_type) or _type_named(type(type_).__name__)


def _few_retries() -> Any:
    from pyspark.sql.connect.client.retries import DefaultPolicy

    return DefaultPolicy(max_retries=4)  # type: ignore[no-untyped-call,unused-ignore]
