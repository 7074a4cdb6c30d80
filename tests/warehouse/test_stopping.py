"""Ctrl-C and SIGTERM, in the middle of a statement that would take days."""

import os
import signal
import subprocess
import sys
import time

import pytest

from support.project import DAY, Project, shown

ENDLESS = "select sum(hash(range)) from range(100000000000000)"
ENDLESS_LOG = f"select 'r' as request_id, 'a' as item_id, ({ENDLESS}) as position, timestamp '{DAY}' as ts, 1 as click"
# Says when the statement is about to begin.
PROGRAM = """
import signal, sys
from rankwh.cli import main
from rankwh.engines.duck import DuckDB
def execute(engine, sql, execute=DuckDB.execute):
    if "100000000000000" in sql and not sql.startswith("describe"):
        print(flush=True)
    return execute(engine, sql)
DuckDB.execute = execute
signal.signal(signal.SIGINT, signal.default_int_handler)
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def template(tmp_path_factory, no_catalog):
    project = Project(tmp_path_factory.mktemp("built")).logs(shown("r", "a", click=1))
    project.build()
    return project


@pytest.mark.parametrize(
    ("words", "number", "code"),
    [
        (["metrics", "--date", DAY], signal.SIGTERM, 143),
        (["query", ENDLESS], signal.SIGINT, 130),
        (["serve", "--port", "0", "--refresh", "1"], signal.SIGTERM, 143),
    ],
)
def test_a_signal_ends_a_command_at_once_and_leaves_nothing(shop, tmp_path, words, number, code):
    project = shop.settings(f'[impressions]\nsql = "{ENDLESS_LOG}"')
    (scratch := tmp_path / "scratch").mkdir()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(scratch)}}
    with subprocess.Popen([sys.executable, "-c", PROGRAM, *words], cwd=project.folder, **options) as process:
        try:
            assert b"\n" in iter(process.stdout.readline, b"")
            time.sleep(0.3)
            process.send_signal(number)
            assert process.wait(60) == code
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
    assert not [*scratch.glob("*rankwh*"), *project.warehouse.glob(".*")]
    assert len(project.table("runs")) == 1
