import json
import subprocess
import sys
from pathlib import Path

import pytest

# A BI tool: it opens the catalog once, then answers a line of SQL with a line of JSON: rows, or an error.
CLIENT = """
import json, sys
sys.path.insert(0, sys.argv[1])
import duckdb
assert duckdb.__version__.startswith("1.4."), duckdb.__version__
connection = duckdb.connect(sys.argv[2], read_only=sys.argv[3] == "True")
for line in sys.stdin:
    try:
        answer = connection.execute(json.loads(line)).fetchall()
    except duckdb.Error as error:
        answer = str(error)
    print(json.dumps(answer, default=str), flush=True)
"""


@pytest.fixture
def old_client():
    """Opens a warehouse in DuckDB 1.4, in another process, and gives a function that queries it."""
    library = Path(sys.prefix) / "duckdb-1.4"
    if not library.exists():
        pytest.skip(f"DuckDB 1.4 is not in {library}; `make test` installs it")
    processes = []

    def connect(warehouse, read_only=True):
        command = [sys.executable, "-c", CLIENT, library, warehouse / "rankwh.duckdb", str(read_only)]
        processes.append(process := subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))

        def ask(sql):
            print(json.dumps(sql), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        ask("select 1")
        return ask

    yield connect
    for process in processes:
        process.communicate()
