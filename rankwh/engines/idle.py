"""DuckDB databases that no engine is using. Opening one takes longer than most queries, so a few are kept."""

import os
from collections import deque

import duckdb

_idle: deque[duckdb.DuckDBPyConnection] = deque(maxlen=4)
# A child process would inherit the databases without their threads.
os.register_at_fork(before=_idle.clear)


def take() -> duckdb.DuckDBPyConnection:
    """An empty database in memory, which nothing else is using."""
    try:
        return _idle.pop()
    except IndexError:
        return duckdb.connect(config={"autoinstall_known_extensions": False, "enable_external_file_cache": False})


def give_back(database: duckdb.DuckDBPyConnection) -> None:
    """Empty a database, and keep it. One that has spilled cannot change its folder, so it is closed."""
    try:
        database.execute("set temp_directory = ''; show databases")
        for name in {name for (name,) in database.fetchall()} - {"memory"}:
            database.execute(f'detach "{name}"')
        _idle.append(database)
    except duckdb.Error:
        database.close()
