import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.storage import ask_catalog

# A BI tool. A line of JSON has it connect to a catalog, or run some SQL. It answers with rows, or an error.
CLIENT = """
import json, sys
sys.path.insert(0, sys.argv[1])
import duckdb
assert duckdb.__version__.startswith("1.4."), duckdb.__version__
connection = duckdb.connect()
for order in map(json.loads, sys.stdin):
    try:
        if isinstance(order, list):
            connection.close()
            connection, order = duckdb.connect(order[0], read_only=order[1]), "select 1"
        answer = connection.execute(order).fetchall()
    except duckdb.Error as error:
        answer = str(error)
    print(json.dumps(answer, default=str), flush=True)
"""


@pytest.fixture(scope="session")
def old_process():
    library = Path(sys.prefix) / "duckdb-1.4"
    if not library.exists():
        pytest.skip(f"DuckDB 1.4 is not in {library}; `make test` installs it")
    with subprocess.Popen([sys.executable, "-c", CLIENT, library], stdin=-1, stdout=-1, text=True, cwd="/") as process:
        yield process


@pytest.fixture
def old_client(old_process):
    """Opens a warehouse in DuckDB 1.4, in another process, and gives a function that queries it."""

    def ask(order):
        print(json.dumps(order), file=old_process.stdin, flush=True)
        return json.loads(old_process.stdout.readline())

    def connect(warehouse, read_only=True):
        assert ask([str(warehouse / "rankwh.duckdb"), read_only]) == [[1]]
        return ask

    yield connect
    ask([":memory:", False])


@pytest.fixture
def bi_tools(old_client):
    """Connects anew in DuckDB 1.4 and in DuckDB 2, and gives both their answers."""
    return lambda warehouse, sql: [old_client(warehouse)(sql), ask_catalog(warehouse, sql)]


@pytest.fixture
def shop(template, tmp_path):
    """The module's `template`, which is put back afterwards. In another place, it would need a new catalog."""
    kept = shutil.copytree(template.folder, tmp_path / "kept")
    yield template
    shutil.rmtree(template.folder, ignore_errors=True)
    kept.rename(template.folder)
