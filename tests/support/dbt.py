"""Real dbt, run on a copy of a project folder, against a DuckDB file or a PostgreSQL database."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import duckdb
import pytest
import yaml

from support.places import ROOT


class Dbt:
    """A copy of `source` in `folder`, with this checkout's sql/ installed as the package rankwh.

    `postgres` is the fixture of that name; without it, the target is a DuckDB file.
    """

    def __init__(self, source, folder, postgres=None):
        if not find_spec("dbt"):
            pytest.skip("dbt is not installed")
        self.folder, self.postgres = folder, postgres
        self.file = folder / "warehouse.duckdb"
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("target", "logs", "dbt_packages", "*.duckdb"))
        profile = yaml.safe_load((folder / "dbt_project.yml").read_text())["profile"]
        self.write("profiles.yml", json.dumps({profile: {"target": "test", "outputs": {"test": self._target()}}}))
        # What `dbt deps` does for a local package, without the seconds that dbt takes to start.
        self.write("packages.yml", json.dumps({"packages": [{"local": str(ROOT / "sql")}]}))
        (folder / "dbt_packages").mkdir()
        (folder / "dbt_packages" / "rankwh").symlink_to(ROOT / "sql")

    def _target(self):
        if not (server := self.postgres):
            return {"type": "duckdb", "path": str(self.file)}
        login = {"user": server.user, "password": server.password, "dbname": server.name}
        return {"type": "postgres", "host": "127.0.0.1", "port": server.port, "schema": "public", **login}

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def run(self, *arguments, variables=None, check=True):
        """Run a dbt command and return what it printed."""
        command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", *arguments]
        if variables:
            command += ["--vars", json.dumps(variables)]
        quiet = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_USE_COLORS": "false"}
        environment = os.environ | quiet | {"DBT_PROFILES_DIR": str(self.folder)}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def results(self):
        """The status and message of each node of the last command, by name."""
        results = json.loads((self.folder / "target" / "run_results.json").read_text())["results"]
        return {each["unique_id"].split(".")[2]: (each["status"], each["message"]) for each in results}

    def rows(self, sql):
        """Run a statement in the target database; a query gives a list of dicts."""
        with self.postgres.connect() if self.postgres else duckdb.connect(self.file) as connection:
            cursor = connection.execute(sql)
            columns = [column[0] for column in cursor.description or []]
            return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()] if columns else []
