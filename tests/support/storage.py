"""Warehouses in states that no build of today leaves them in."""

import itertools
import json
import multiprocessing
import os
import signal
import sys
import tarfile
from contextlib import contextmanager
from functools import cache

import duckdb

import rankwh
from rankwh.cli import main
from rankwh.daily.models import EXPOSURE, TABLES
from rankwh.engines.duck import DuckDB
from rankwh.package.days import parse_day
from rankwh.warehouse import deleting
from rankwh.warehouse.writer import open_writer
from support.places import FIXTURES

# Each process is forked from one that has done the imports.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["rankwh.cli", "rankwh.daily.build", "rankwh.upkeep.repairing", "pytest"])
_WATCHERS = []


def killed_at(project, event, part, nth, *words):
    """Run a command until it dies, as by kill -9, just before its nth file operation of some kind."""
    process = _PROCESSES.Process(target=_run_doomed, args=(project.folder, event, part, nth, words))
    process.start()
    process.join()
    return process.exitcode


def _run_doomed(folder, event, part, nth, words):
    seen = itertools.count(1)

    def watch(name, arguments):
        if name == event and any(part in str(argument) for argument in arguments[:2]) and next(seen) == nth:
            os.kill(os.getpid(), signal.SIGKILL)

    os.chdir(folder)
    deleting.GRACE_SECONDS = 0
    sys.addaudithook(watch)
    main(list(words))


@contextmanager
def watching(before_change):
    """Call a function, with the paths, before each rename or deletion of a file. A kill would leave what it finds."""
    _WATCHERS.append(before_change)
    _add_hook()
    try:
        yield
    finally:
        _WATCHERS.clear()


@cache
def _add_hook():
    """An audit hook cannot be removed, so there is only one."""

    def hear(event, arguments):
        if _WATCHERS and event in ("os.rename", "os.remove", "os.rmdir", "shutil.rmtree"):
            call = _WATCHERS.pop()
            call(*map(str, arguments[:2]))
            _WATCHERS.append(call)

    sys.addaudithook(hear)


def commit_again(project, *days, **tables):
    """Give some days a new run without building them. Each of `tables` is a query of its `old` rows."""
    days = list(map(parse_day, days))
    with open_writer(rankwh.load_settings(project.config)) as writer, DuckDB(writer.scratch) as engine:
        schema = {}
        for table, sql in tables.items():
            engine.read_parquet("old", writer.warehouse.files(table, days))
            engine.write_days(sql, {day: writer.new_folder(table, day) for day in days})
            known = writer.warehouse.columns(table)
            types = engine.types(sql).items()
            schema[table] = {name: known.get(name, {"text": name}) | {"type": type_} for name, type_ in types}
        for day in days:
            writer.carry_over(day)
        writer.commit(days, schema)


def add_column(project, day, table, expression):
    """Commit a day again, with one more column in a table."""
    commit_again(project, day, **{table: f"select *, {expression} from old"})


def as_dbt_leaves_it(runner, file, started="2023-07-20 03:00:00.000000"):
    """A DuckDB file with the days of a project that was built once, and the ledger of one run of dbt."""
    data = runner.warehouse / "data"
    tables = (
        f"create table {name} as from read_parquet('{data}/{name}/dt=2*/*/*', hive_partitioning = false);"
        for name in (*TABLES, EXPOSURE)
    )
    with duckdb.connect(file) as connection:
        connection.execute(f"""{"".join(tables)}
            create table rankwh_started_days as
            select dt, '{started}' as started_at, '{json.dumps({"inputs": []})}' as vars from daily_status;
            create table rankwh_built_days as
            select dt, true as is_final, count(*) as impressions, 0 as events, '{started}' as started_at,
                'first' as invocation_id, '{{"shown_items": ' || count(*) || '}}' as row_counts,
                '{{"impression": 1.689498E9, "click": null}}' as seen_until
            from shown_items group by dt""")
    return file


def first_release(project):
    """The shop of fixtures/shop, with its first day as release 0.1.0 wrote it."""
    with tarfile.open(FIXTURES / "warehouse-format-1.tar.gz") as archive:
        archive.extractall(project.shop().folder, filter="data")
    return project


def second_release(project):
    """A simulated shop, with its logs, as release 0.2.0 wrote it. Its days are 2023-07-13 to 2023-07-16.

    The 14th was forced, the 15th has daily_alerts, an empty file keeps the 16th provisional, and anna42 is forgotten.
    """
    with tarfile.open(FIXTURES / "warehouse-format-1-with-health.tar.gz") as archive:
        archive.extractall(project.folder, filter="data")
    return project


def stored_text(project):
    """Every file's name and content, with Parquet unpacked."""
    parts = []
    with duckdb.connect() as client:
        for file in filter(lambda path: path.is_file(), project.warehouse.rglob("*")):
            parts += [file.name, file.read_bytes().decode("latin-1")]
            if file.suffix == ".parquet":
                parts.append(str(client.execute("from read_parquet(?)", [str(file)]).fetchall()))
    return "\n".join(parts)


def ask_catalog(warehouse, sql):
    """What a BI tool gets: rows, or the text of an error."""
    with duckdb.connect(warehouse / "rankwh.duckdb", read_only=True) as client:
        try:
            return [list(row) for row in client.execute(sql).fetchall()]
        except duckdb.Error as error:
            return str(error)
